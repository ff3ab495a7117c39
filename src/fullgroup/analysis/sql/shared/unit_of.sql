-- What was drawn independently into the test split: a question's cluster, or else the question.
CREATE MACRO unit_of(cluster, question_id) AS coalesce(cluster::UBIGINT, hash(question_id));

-- For users' tables: how right each reasoner was on each test question, with each method's tools.
CREATE VIEW selection_scores AS
SELECT
    suite, reasoner, library, method, kind, decoding, seed, question_id, unit_of(cluster, question_id) AS unit,
    family, subset, bit_count(subset) AS tools, parsed, input_tokens, [0.0, 1.0]::DOUBLE[] AS bounds, score
FROM answers JOIN methods USING (method) LEFT JOIN clusters USING (suite, question_id);

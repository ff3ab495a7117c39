-- Outcomes with their `mark`: 1 or 0 for an option, and a free-text answer's grade.
CREATE VIEW graded AS SELECT *, coalesce(grade, correct::INT) AS mark FROM outcomes;

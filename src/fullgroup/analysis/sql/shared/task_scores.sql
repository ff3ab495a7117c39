-- For users' tables: what each method earned on each test prompt of a task.
CREATE VIEW task_scores AS
SELECT
    suite AS task, method, kind, decoding, seed, question_id, unit, entry - 1 AS subset, parsed,
    reward, cost, best, bounds, score
FROM earned JOIN methods USING (method) JOIN reward_bounds USING (suite);

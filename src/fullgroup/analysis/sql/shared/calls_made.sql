-- Reasoner calls behind one seed's training: for all outcomes at once, and if each reward were asked for anew.
CREATE VIEW calls_made AS
SELECT
    method, tools_in_library, train_questions, updates,
    train_questions * (1::BIGINT << tools_in_library) AS table_calls,
    updates * batch_size * rewards_per_question AS on_demand_calls
FROM budgets
JOIN (SELECT arm AS method, max(step) AS updates FROM checkpoints GROUP BY ALL) USING (method)
JOIN (
    SELECT method, least(count(*), any_value(question_limit)) AS train_questions
    FROM outcomes JOIN budgets USING (library)
    WHERE split = 'train' AND subset = 0
    GROUP BY ALL
) USING (method);

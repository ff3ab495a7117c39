-- Reasoner calls behind one seed's training: for all outcomes at once, and if each reward were asked for anew.
CREATE VIEW calls_made AS
SELECT
    method, tools_in_library, train_questions, updates,
    round(calls * train_questions / questions)::BIGINT AS table_calls,
    updates * batch_size * rewards_per_question AS on_demand_calls
FROM budgets
JOIN (SELECT arm AS method, max(step) AS updates FROM checkpoints GROUP BY ALL) USING (method)
JOIN (
    SELECT
        method, count(DISTINCT question_id) AS questions, least(questions, any_value(question_limit)) AS train_questions,
        count(DISTINCT (question_id, coalesce(shown, subset))) AS calls
    FROM outcomes JOIN budgets USING (library)
    WHERE split = 'train'
    GROUP BY ALL
) USING (method);

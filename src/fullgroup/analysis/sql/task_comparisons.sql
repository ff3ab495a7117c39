CREATE TABLE sizes AS
SELECT suite, avg(len(rewards)) AS menu_size, count(*) AS prompts FROM rewards WHERE split = 'train' GROUP BY ALL;

-- A menu's rewards are asked for once, however often it is visited. Draws are asked for at every visit.
CREATE TABLE budgets_spent AS
SELECT
    method, dead_groups,
    round(if(draws IS NULL, least(visits, pool) * menu_size, visits * draws))::BIGINT AS reward_calls
FROM (
    SELECT *, least(prompts, prompt_limit) AS pool, updates * least(batch_size, pool) AS visits
    FROM budgets
    JOIN sizes USING (suite)
    JOIN (
        SELECT arm AS method, max(step) AS updates, avg(dead_groups) AS dead_groups FROM training GROUP BY ALL
    ) USING (method)
)
WHERE batch_size IS NOT NULL;

SELECT
    c.*, bounds, suite AS task, data_set, menu_size, mean AS mean_reward, against_mean AS against_reward,
    own.reward_calls, other.reward_calls AS against_reward_calls, other.dead_groups AS against_dead_groups
FROM contrasts('earned') AS c
JOIN sizes USING (suite)
JOIN data_sets USING (suite)
JOIN reward_bounds USING (suite)
LEFT JOIN budgets_spent AS own ON own.method = c.method
LEFT JOIN budgets_spent AS other ON other.method = c.against
ORDER BY menu_size, suite, pair

-- Each method's test choice in a user's task, which stands where a suite does. `weight` is 1; or in a log,
-- 1 / propensity where the choice's reward is known, and else 0.
CREATE VIEW test_rewards AS
SELECT
    *, propensities IS NOT NULL AS is_logged,
    if(is_logged, min(list_min(rewards)) OVER (PARTITION BY suite), list_min(rewards)) AS lowest
FROM rewards WHERE split = 'test';

CREATE VIEW chosen AS
SELECT suite, question_id, arm AS method, decoding, seed, parsed, subset + 1 AS entry FROM choices WHERE split = 'test'
UNION ALL
SELECT suite, question_id, 'oracle', 'argmax', 0, NULL, list_position(rewards, list_max(rewards))
FROM test_rewards WHERE NOT is_logged;

CREATE MACRO looked_up(made) AS TABLE
SELECT
    suite, '' AS reasoner, method, decoding, seed, unit_of(cluster, question_id) AS unit, parsed, is_logged,
    question_id, entry,
    CASE
        WHEN rewards IS NULL OR entry > len(rewards)
            THEN error(format('no reward for prompt {} and candidate {}, which {} chose', question_id, entry - 1, method))
        WHEN is_logged AND entry IS NOT NULL THEN coalesce(1 / propensities[entry], 0)
        ELSE 1
    END AS weight,
    -- A reply that names no candidate earns the menu's lowest reward, or the log's.
    if(entry IS NULL, lowest, rewards[entry]) AS reward,
    costs[coalesce(entry, list_position(rewards, list_min(rewards)))] AS cost,
    if(is_logged, NULL, list_max(rewards)) AS best
FROM query_table(made) LEFT JOIN test_rewards USING (suite, question_id) LEFT JOIN clusters USING (suite, question_id);

-- A log's `score` is its self-normalised estimate, linearised: the scores' mean is that estimate, and their
-- spread gives its standard error. A method that some seed never shares a choice with the log has none.
CREATE MACRO weighed(picks) AS TABLE
SELECT *
FROM (
    SELECT *, if(is_logged, estimate + weight / mean_weight * coalesce(reward - estimate, 0), reward) AS score
    FROM (
        SELECT
            *, avg(weight) OVER run AS mean_weight,
            sum(weight * reward) OVER run / nullif(sum(weight) OVER run, 0) AS estimate
        FROM query_table(picks)
        WINDOW run AS (PARTITION BY suite, method, decoding, seed)
    )
)
QUALIFY min(mean_weight) OVER (PARTITION BY suite, method, decoding) > 0;

CREATE MACRO effective_sizes(picks) AS TABLE
SELECT suite, method, decoding, avg(size) AS effective_size
FROM (
    SELECT suite, method, decoding, seed, coalesce(sum(weight) ** 2 / nullif(sum(weight ** 2), 0), 0) AS size
    FROM query_table(picks) WHERE is_logged
    GROUP BY ALL
)
GROUP BY ALL;

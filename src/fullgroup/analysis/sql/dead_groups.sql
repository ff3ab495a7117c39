-- A group of G samples is dead with probability sum over reward values v of w_v ^ G.
CREATE TABLE levels AS
SELECT library, suite, question_id, reward, weight, list(members ORDER BY value) AS levels, sum(len(members)) AS menu
FROM (
    SELECT
        library, suite, question_id, reward, weight, list(entry::SMALLINT ORDER BY subset) AS members,
        -- Both rewards up to a constant of the question, which does not change what ties.
        round(CASE reward
            WHEN 'parsimony' THEN 2 * mark - 2 * weight * cost_share
            WHEN 'differential' THEN (1 - weight) * mark
        END, 9) AS value
    FROM graded
    JOIN subset_costs USING (library, subset)
    JOIN subset_menus USING (library, subset)
    JOIN (SELECT DISTINCT library, reward, weight FROM policies) USING (library)
    WHERE split = 'test' AND evidence = 'real'
    GROUP BY library, suite, question_id, reward, weight, value
)
GROUP BY ALL;

WITH sampled AS (
    SELECT suite, question_id, method, policies.library, reward, weight, if(samples_q, probabilities, mass) AS p
    FROM choices AS c JOIN policies ON method = arm AND policies.decoding = c.decoding
    WHERE split = 'test'
), masses AS (
    SELECT suite, method, reward, [list_sum(list_select(p, members)) FOR members IN levels] AS w
    FROM sampled LEFT JOIN levels USING (library, suite, question_id, reward, weight)
    UNION ALL
    SELECT suite, method, reward, [len(members) / menu FOR members IN levels]
    FROM levels JOIN policies USING (library, reward, weight)
    WHERE is_uniform
), powers AS (
    SELECT *, w2 * w2 AS w4, w4 * w4 AS w8, w8 * w8 AS w16
    FROM (
        SELECT suite, method, reward, generate_subscripts(w, 1) = 1 AS is_first, unnest(w) ** 2 AS w2
        FROM (SELECT * REPLACE (coalesce(w, error(method || ' has a test choice with no outcomes')) AS w) FROM masses)
    )
), totals AS (
    SELECT
        suite, method, reward, count_if(is_first) AS n,
        [sum(w2), sum(w4), sum(w2 * w4), sum(w8), sum(w16), sum(w16 * w16)] AS dead
    FROM powers
    GROUP BY ALL
)
SELECT suite, method, reward, unnest([2, 4, 6, 8, 16, 32]) AS group_size, unnest(dead) / n AS dead_groups
FROM totals JOIN policies USING (method, reward)
ORDER BY suite, NOT is_uniform, method, reward DESC, group_size

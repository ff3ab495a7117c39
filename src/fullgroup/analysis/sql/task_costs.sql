-- A fixed choice earns the same quality at any weight, so each is shown at its curve's first.
CREATE TABLE offered AS
SELECT suite, question_id, method, decoding, seed, parsed, entry FROM chosen
UNION ALL
SELECT suite, question_id, 'always ' || candidate, 'argmax', 0, NULL, entry
FROM (
    SELECT suite, question_id, unnest(candidates) AS candidate, generate_subscripts(candidates, 1) AS entry
    FROM test_rewards JOIN curves USING (suite)
    WHERE is_first
)
WHERE candidate IS NOT NULL;

CREATE TABLE gross AS
SELECT p.* REPLACE (reward + cost_weight * cost AS reward) FROM looked_up('offered') AS p JOIN curves USING (suite);
CREATE TABLE qualities AS FROM weighed('gross');
CREATE VIEW quality_bounds AS
SELECT suite, [min(list_min(before_costs)), max(list_max(before_costs))] AS bounds
FROM (
    SELECT suite, [pair[1] + cost_weight * pair[2] FOR pair IN list_zip(rewards, costs)] AS before_costs
    FROM rewards JOIN curves USING (suite)
)
GROUP BY suite;

SELECT
    e.* EXCLUDE method, bounds, curve AS task, cost_weight, effective_size, mean AS quality, cost,
    if(kind = 'arm' AND ends_with(method, ending), left(method, len(method) - len(ending)), method) AS method,
    coalesce(kind, 'fixed') AS kind, mean - cost_weight * cost AS mean_reward
FROM estimates('qualities') AS e
JOIN (
    SELECT suite, method, decoding, avg(weight / mean_weight * coalesce(cost, 0)) AS cost FROM qualities GROUP BY ALL
) USING (suite, method, decoding)
JOIN curves USING (suite)
JOIN quality_bounds USING (suite)
LEFT JOIN effective_sizes('gross') USING (suite, method, decoding)
LEFT JOIN methods USING (method)
ORDER BY curve, cost_weight, place NULLS FIRST, cost, e.method, decoding

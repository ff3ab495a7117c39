SELECT *, suite AS task, mean AS mean_reward
FROM (
    SELECT
        suite, method, decoding,
        avg(best - reward) AS regret, avg((reward = best)::INT) AS best_rate, avg(parsed::INT) AS parse_rate
    FROM picks
    GROUP BY ALL
)
LEFT JOIN estimates('earned') USING (suite, method, decoding)
LEFT JOIN effective_sizes('picks') USING (suite, method, decoding)
LEFT JOIN (
    SELECT suite, arm AS method, decoding, count(failure) / count(*) AS cut_off_rate
    FROM choices WHERE split = 'test' AND decoding = 'free'
    GROUP BY ALL
) USING (suite, method, decoding)
JOIN reward_bounds USING (suite)
JOIN methods USING (method)
ORDER BY suite, place, decoding

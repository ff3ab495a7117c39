SELECT arm, seed, max(step) AS updates, max(calls) AS calls, max(dev_calls) AS dev_calls
FROM training
GROUP BY ALL
ORDER BY arm, seed

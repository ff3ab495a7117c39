SELECT suite, suite AS task, arm AS method, avg(operations) AS operations, avg(seen::INT) AS seen_share
FROM choices
WHERE split = 'test' AND decoding = 'argmax' AND operations IS NOT NULL
GROUP BY ALL
ORDER BY suite, seen_share IS NULL, method

-- A tool that points to no option is credited with a uniform guess.
SELECT
    suite, family, tool,
    avg(coalesce(correct::INT, 1 / options)) AS accuracy,
    count(correct) / count(*) AS answered,
    avg(1 / options) AS chance,
    count(*) AS questions
FROM verdicts
WHERE split = 'test' AND options > 0
GROUP BY ALL
ORDER BY suite, family, tool

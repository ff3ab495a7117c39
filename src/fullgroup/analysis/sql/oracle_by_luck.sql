CREATE TABLE oracles AS
SELECT
    suite, reasoner, evidence AS method, '' AS decoding, 0 AS seed, question_id, unit_of(cluster, question_id) AS unit,
    max(mark) AS score, max(mark) FILTER (subset = 0) AS unaided
FROM graded LEFT JOIN clusters USING (suite, question_id)
WHERE split = 'test'
GROUP BY ALL;

SELECT *, mean AS oracle, against_mean AS shuffled_oracle
FROM contrasts('oracles')
JOIN (SELECT suite, avg(unaided) AS no_tools FROM oracles WHERE method = 'real' GROUP BY ALL) USING (suite)
ORDER BY suite

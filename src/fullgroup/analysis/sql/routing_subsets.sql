-- The subsets that were ever chosen, and always the empty one.
WITH chosen AS (
    SELECT suite, arm AS method, decoding, subset, count(*) AS n FROM choices WHERE split = 'test' GROUP BY ALL
), listed AS (
    SELECT suite, method, decoding, subset, sum(n) AS n
    FROM (FROM chosen UNION ALL SELECT DISTINCT suite, method, decoding, 0, 0 FROM chosen)
    GROUP BY ALL
), policy AS (
    SELECT suite, method, decoding, subset, avg(q) AS probability, avg(w) AS mass
    FROM (
        SELECT
            suite, arm AS method, decoding,
            generate_subscripts(probabilities, 1) AS entry, unnest(probabilities) AS q, unnest(mass) AS w
        FROM choices
        WHERE split = 'test'
    )
    JOIN methods USING (method) JOIN subset_menus USING (library, entry)
    GROUP BY ALL
)
SELECT
    suite, method, decoding, subset,
    coalesce((
        SELECT string_agg(tool, ' + ' ORDER BY bit) FROM library_tools AS t
        WHERE t.library = methods.library AND (subset >> bit) & 1 = 1
    ), 'none') AS subset_tools,
    n / sum(n) OVER (PARTITION BY suite, method, decoding) AS share, probability, mass
FROM listed JOIN methods USING (method) LEFT JOIN policy USING (suite, method, decoding, subset)
ORDER BY suite, place, decoding, subset

-- What the bootstrap needs to know of each method, from rows with one score for each seed and question.
-- A row's `unit` is its cluster, or else its question.
CREATE MACRO unit_means(scores) AS TABLE
SELECT suite, reasoner, method, decoding, unit, avg(score) AS value, count(*) AS volume
FROM query_table(scores)
GROUP BY ALL;

CREATE MACRO estimates(scores) AS TABLE
WITH by_seed AS (
    SELECT
        suite, reasoner, method, decoding,
        list(total / n ORDER BY seed) AS seed_means, list(moment ORDER BY seed) AS seed_moments,
        sum(total ORDER BY seed) / sum(n) AS mean, sum(squares ORDER BY seed) AS squares, count(*) AS seeds,
        min(n) AS questions, min(units) AS units, min(n) = max(n) AS is_even
    FROM (
        -- Sums in an order of their own, so that they do not depend on the units' names.
        SELECT
            suite, reasoner, method, decoding, seed, sum(copies) AS units, sum(copies * size) AS n,
            sum(copies * score ORDER BY score, size) AS total,
            sum(copies * score * size ORDER BY score, size) AS moment,
            sum(copies * score * score ORDER BY score, size) AS squares
        FROM (
            SELECT * EXCLUDE unit, count(*) AS copies
            FROM (
                SELECT suite, reasoner, method, decoding, seed, unit, sum(score) AS score, count(*) AS size
                FROM query_table(scores)
                GROUP BY ALL
            )
            GROUP BY ALL
        )
        GROUP BY ALL
    )
    GROUP BY ALL
), by_unit AS (
    SELECT
        suite, reasoner, method, decoding, list(value ORDER BY value, volume) AS "values",
        list(n ORDER BY value, volume) AS counts, list(volume ORDER BY value, volume) AS volume
    FROM (SELECT * EXCLUDE unit, count(*) AS n FROM unit_means(scores) GROUP BY ALL)
    GROUP BY ALL
)
SELECT
    suite, reasoner, method, decoding, mean, seeds, units,
    CASE
        WHEN is_even AND units = list_sum(counts) THEN questions
        ELSE error(format('the seeds of {} were not all tested on the same questions of {}', method, suite))
    END AS questions,
    {
        'values': "values", 'counts': counts, 'sizes': [n // seeds FOR n IN volume],
        'seed_means': seed_means, 'seed_moments': seed_moments, 'squares': squares
    } AS sample
FROM by_unit JOIN by_seed USING (suite, reasoner, method, decoding);

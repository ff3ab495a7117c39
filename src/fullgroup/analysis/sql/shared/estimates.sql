-- What the bootstrap needs to know of each method, from rows with one score for each seed and question.
CREATE MACRO question_means(scores) AS TABLE
SELECT suite, reasoner, method, decoding, question_id, avg(score) AS value
FROM query_table(scores)
GROUP BY ALL;

CREATE MACRO estimates(scores) AS TABLE
WITH by_question AS (
    SELECT suite, reasoner, method, decoding, list(value ORDER BY value) AS "values", list(n ORDER BY value) AS counts
    FROM (SELECT suite, reasoner, method, decoding, value, count(*) AS n FROM question_means(scores) GROUP BY ALL)
    GROUP BY ALL
), by_seed AS (
    SELECT
        suite, reasoner, method, decoding,
        list(total / n ORDER BY seed) AS seed_means, sum(total) / sum(n) AS mean,
        sum(squares) AS squares, sum(n) AS n, count(*) AS seeds
    FROM (
        SELECT suite, reasoner, method, decoding, seed, sum(score) AS total, sum(score * score) AS squares, count(*) AS n
        FROM query_table(scores)
        GROUP BY ALL
    )
    GROUP BY ALL
)
SELECT
    suite, reasoner, method, decoding, mean, seeds,
    CASE
        WHEN n = seeds * list_sum(counts) THEN list_sum(counts)
        ELSE error(format('the seeds of {} were not all tested on the same questions of {}', method, suite))
    END AS questions,
    {'values': "values", 'counts': counts, 'seed_means': seed_means, 'squares': squares} AS sample
FROM by_question JOIN by_seed USING (suite, reasoner, method, decoding);

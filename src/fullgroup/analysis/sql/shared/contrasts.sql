-- Each row of `pairs`, on every suite and reasoner that both of its methods have, paired by unit.
CREATE MACRO contrasts(scores) AS TABLE
WITH means AS MATERIALIZED (FROM unit_means(scores)),
summary AS MATERIALIZED (FROM estimates(scores)),
gaps AS (
    SELECT
        pair, suite, reasoner, sum(n) AS n, list(gap ORDER BY gap, volume) AS gaps,
        list(n ORDER BY gap, volume) AS counts, list(volume ORDER BY gap, volume) AS volume
    FROM (
        SELECT p.pair, a.suite, a.reasoner, round(a.value - b.value, 12) AS gap, a.volume, count(*) AS n
        FROM means AS a
        JOIN pairs AS p ON p.method = a.method AND p.decoding = a.decoding
        JOIN means AS b
            ON b.method = p.against AND b.decoding = p.against_decoding
            AND b.suite = a.suite AND b.reasoner = a.reasoner AND b.unit = a.unit
        GROUP BY ALL
    )
    GROUP BY ALL
)
SELECT
    p.*, a.suite, a.reasoner, a.mean, b.mean AS against_mean, a.mean - b.mean AS difference, a.seeds,
    CASE
        WHEN g.n = a.units AND g.n = b.units AND a.questions = b.questions THEN a.questions
        ELSE error(format('{} and {} were not tested on the same questions of {}', p.method, p.against, a.suite))
    END AS questions,
    {'values': g.gaps, 'counts': g.counts, 'sizes': [n // a.seeds FOR n IN g.volume]} AS gaps,
    a.sample, b.sample AS against_sample
FROM pairs AS p
JOIN summary AS a ON a.method = p.method AND a.decoding = p.decoding
JOIN summary AS b
    ON b.method = p.against AND b.decoding = p.against_decoding AND b.suite = a.suite AND b.reasoner = a.reasoner
LEFT JOIN gaps AS g ON g.pair = p.pair AND g.suite = a.suite AND g.reasoner = a.reasoner;

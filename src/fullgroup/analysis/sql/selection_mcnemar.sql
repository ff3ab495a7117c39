-- Runs of the same seed are paired. A method that has only one run is paired with every seed of the other.
WITH runs AS (SELECT DISTINCT method, decoding, seed FROM scored),
counted AS (SELECT *, count(*) OVER (PARTITION BY method, decoding) AS runs FROM runs),
matches AS (
    SELECT p.*, a.seed AS own_seed, b.seed AS against_seed, if(a.runs = 1 AND b.runs > 1, b.seed, a.seed) AS seed
    FROM pairs AS p
    JOIN counted AS a ON a.method = p.method AND a.decoding = p.decoding
    JOIN counted AS b ON b.method = p.against AND b.decoding = p.against_decoding
    WHERE a.seed = b.seed OR 1 IN (a.runs, b.runs)
), leads AS (
    SELECT a.suite, a.reasoner, m.pair, m.method, m.against, m.decoding, m.seed, a.unit,
        round(sum(a.score - b.score), 12) AS gap, count(*) AS size
    FROM scored AS a
    JOIN matches AS m ON m.method = a.method AND m.decoding = a.decoding AND m.own_seed = a.seed
    JOIN scored AS b
        ON b.method = m.against AND b.decoding = m.against_decoding AND b.seed = m.against_seed
        AND b.suite = a.suite AND b.reasoner = a.reasoner AND b.question_id = a.question_id
    GROUP BY ALL
)
-- A cluster counts once, for the method that does better on it.
SELECT
    suite, reasoner, pair, method, against, decoding, seed,
    count_if(gap > 0) AS only_method, count_if(gap < 0) AS only_against, sum(size) AS questions
FROM leads
GROUP BY ALL
ORDER BY suite, reasoner, pair, seed

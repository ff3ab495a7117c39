-- For users' tables: the mean `score` of the rows that agree in every column but `seed` and `unit`.
-- The job makes `ci_low` and `ci_high` of `ci`. Scores that are all 0 or 1 are taken for rates.
CREATE MACRO intervals(given) AS TABLE
WITH _grouped AS MATERIALIZED (
    SELECT
        struct_pack(*COLUMNS(* EXCLUDE (seed, unit, score))) AS method, 'that group' AS suite, '' AS reasoner,
        '' AS decoding, seed, unit, score::DOUBLE AS score
    FROM (SELECT *, true AS _row FROM query_table(given))
    WHERE score IS NOT NULL
)
SELECT COLUMNS(lambda name: name NOT IN ('_row', 'bounds'))
FROM (
    SELECT
        method.*, mean,
        {
            'mean': mean, 'sample': sample,
            'bounds': coalesce(
                (to_json(method) -> 'bounds')::DOUBLE[],
                (SELECT if(bool_and(score IN (0, 1)), [0.0, 1.0]::DOUBLE[], NULL) FROM _grouped)
            )
        } AS ci,
        seeds, questions
    FROM estimates('_grouped')
    ORDER BY method
);

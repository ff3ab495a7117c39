-- Each library's menu: its subsets, and each one's place from 1.
CREATE TABLE subset_menus AS
WITH RECURSIVE grown(library, subset) AS (
    SELECT DISTINCT library, 0::BIGINT FROM library_tools
    UNION ALL
    SELECT library, subset + (1::BIGINT << bit)
    FROM grown JOIN library_tools USING (library)
    WHERE 1::BIGINT << bit > subset AND bit_count(subset) < enumerated_tools
)
SELECT *, row_number() OVER (PARTITION BY library ORDER BY subset) AS entry FROM grown;

-- What each part of a library allows. A part is a bit mask, like a subset.
CREATE TABLE contained AS
SELECT library, tools_in_library, part, subset
FROM (SELECT library, count(*) AS tools_in_library FROM library_tools GROUP BY ALL),
    LATERAL (SELECT unnest(range(1 << tools_in_library)) AS part),
    LATERAL (SELECT unnest(range(part + 1)) AS subset)
WHERE subset & part = subset;

CREATE VIEW sub_libraries AS
WITH patterns AS MATERIALIZED (
    -- Questions on which the same subsets are right are counted together.
    SELECT suite, library, pattern, count(*) AS n
    FROM (
        SELECT suite, library, question_id, list_sort(list({'subset': subset, 'mark': mark}) FILTER (mark > 0)) AS pattern
        FROM graded WHERE split = 'test' AND evidence = 'real'
        GROUP BY ALL
    )
    GROUP BY ALL
), hits AS MATERIALIZED (
    SELECT suite, library, id, n, unnest(pattern, recursive := true) FROM (SELECT *, row_number() OVER () AS id FROM patterns)
), reach AS (
    SELECT suite, library, part, sum(n * top) AS solved, sum(n) AS reached,
        sum(n) FILTER (right_subsets = 1 << bit_count(part) AND is_even) AS always
    FROM (
        SELECT suite, library, part, id, n, count(*) AS right_subsets, max(mark) AS top, min(mark) = max(mark) AS is_even
        FROM hits JOIN contained USING (library, subset)
        GROUP BY ALL
    )
    GROUP BY ALL
), fixed AS (
    SELECT suite, library, tools_in_library, part, questions, coalesce(max(right_answers), 0) AS best
    FROM (SELECT suite, library, sum(n) AS questions FROM patterns GROUP BY ALL)
    JOIN contained USING (library)
    LEFT JOIN (SELECT suite, library, subset, sum(n * mark) AS right_answers FROM hits GROUP BY ALL) USING (suite, library, subset)
    GROUP BY ALL
)
SELECT
    suite, library, tools_in_library, part, questions, best, coalesce(solved, 0) AS solved,
    questions - coalesce(reached, 0) + coalesce(always, 0) AS constant
FROM fixed LEFT JOIN reach USING (suite, library, part);

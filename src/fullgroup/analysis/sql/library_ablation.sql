CREATE VIEW remaining AS
SELECT suite, library, tool, bit, question_id, subset, mark
FROM graded
JOIN (SELECT library, tool, bit FROM library_tools UNION SELECT library, 'none', -1 FROM library_tools) USING (library)
WHERE split = 'test' AND evidence = 'real' AND (bit < 0 OR (subset >> greatest(bit, 0)) & 1 = 0);

SELECT suite, library, tool AS removed_tool, best_fixed_on_test, oracle, questions
FROM (
    SELECT suite, library, tool, bit, max(accuracy) AS best_fixed_on_test
    FROM (SELECT suite, library, tool, bit, subset, avg(mark) AS accuracy FROM remaining GROUP BY ALL)
    GROUP BY ALL
)
JOIN (
    SELECT suite, library, bit, avg(top) AS oracle, count(*) AS questions
    FROM (SELECT suite, library, bit, question_id, max(mark) AS top FROM remaining GROUP BY ALL)
    GROUP BY ALL
) USING (suite, library, bit)
ORDER BY suite, library <> 'main', library, bit

-- Each method's test choices, with what every reasoner made of them. The ceilings choose here.
CREATE VIEW real_outcomes AS FROM graded WHERE split = 'test' AND evidence = 'real';

CREATE TABLE best_on_test AS
SELECT suite, reasoner, library, arg_min(subset, (-right_answers, bit_count(subset), subset)) AS subset
FROM (
    SELECT suite, reasoner, library, subset, sum(mark) AS right_answers
    FROM real_outcomes JOIN reasoners USING (reasoner)
    WHERE is_full
    GROUP BY ALL
)
GROUP BY ALL;

CREATE VIEW answers AS
SELECT
    c.suite, r.reasoner, m.method, c.decoding, c.seed, c.question_id, c.subset, c.parsed,
    o.family, o.input_tokens,
    coalesce(o.mark, error(format(
        'no outcome of {} for question {} and subset {}, which {} chose',
        r.reasoner, c.question_id, c.subset, m.method
    ))) AS score
FROM choices AS c
JOIN methods AS m ON m.method = c.arm
CROSS JOIN reasoners AS r
LEFT JOIN (FROM graded WHERE split = 'test' AND evidence IN ('real', 'whole')) AS o
    ON o.reasoner = r.reasoner AND o.library = m.library AND o.suite = c.suite
    AND o.question_id = c.question_id AND o.subset = c.subset
-- A reasoner without a full table answers for the other methods only.
WHERE c.split = 'test' AND (r.is_full OR m.role <> 'tfidf')
UNION ALL
SELECT suite, reasoner, method, 'argmax', 0, question_id, subset, NULL, family, input_tokens, mark
FROM real_outcomes JOIN best_on_test USING (suite, reasoner, library, subset) JOIN methods USING (library)
WHERE role = 'best_fixed_on_test'
UNION ALL
SELECT
    suite, reasoner, method, 'argmax', 0, question_id,
    -- The smallest subset that is most right, or else none.
    arg_min(subset, cost), NULL, any_value(family), arg_min(input_tokens, cost), max(mark)
FROM (SELECT *, ((1e6 * (1 - mark))::HUGEINT << 70) + (bit_count(subset)::HUGEINT << 60) + subset AS cost FROM real_outcomes)
JOIN reasoners USING (reasoner) JOIN methods USING (library)
WHERE is_full AND role = 'oracle'
GROUP BY suite, reasoner, method, question_id;

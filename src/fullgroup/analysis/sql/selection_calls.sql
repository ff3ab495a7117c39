SELECT
    reasoner, library, suite, split, if(evidence = 'shuffled', 'shuffled evidence', 'outcomes') AS asked_for,
    count(*) AS outcomes, count(DISTINCT (question_id, coalesce(shown, subset))) AS calls
FROM outcomes
GROUP BY reasoner, library, suite, split, asked_for
ORDER BY reasoner, library <> 'main', library, suite, list_position(['train', 'dev', 'test'], split), asked_for

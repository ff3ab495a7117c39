SELECT
    suite, reasoner, split, count(*) AS replies,
    count_if(answer IS NULL AND grade IS NULL AND failure IS NULL) / count(*) AS no_option_rate,
    count(*) FILTER (failure = 'cut_off') / count(*) AS cut_off_rate,
    count(*) FILTER (failure = 'filtered') / count(*) AS filtered_rate,
    count(*) FILTER (failure = 'malformed_call') / count(*) AS malformed_call_rate,
    string_agg(DISTINCT answered_by, ', ' ORDER BY answered_by) AS answered_by
FROM outcomes
GROUP BY suite, reasoner, split
ORDER BY suite, reasoner, list_position(['train', 'dev', 'test'], split)

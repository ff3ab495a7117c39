WITH conduct AS (
    SELECT
        agent, checkpoint, mode, philosophers, rounds, turn_order,
        avg(list_sum(meals)) AS meals,
        avg(len(list_filter(meals, lambda m: m = 0))) AS starved,
        sum(no_calls) / sum(turns) AS no_call_rate,
        sum(parse_failures) / sum(turns) AS parse_failure_rate,
        sum(truncations) / sum(turns) AS truncation_rate,
        sum(filtered) / sum(turns) AS filtered_rate,
        sum(malformed_calls) / sum(turns) AS malformed_call_rate,
        nullif(array_to_string(list_sort(list_distinct(flatten(list(answered_by)))), ', '), '') AS answered_by,
        [
            sum(action_counts[1]), sum(action_counts[2]), sum(action_counts[3]),
            sum(action_counts[4]), sum(action_counts[5])
        ] AS actions,
        list_sum([n / list_sum(actions) * ln(list_sum(actions) / n) FOR n IN actions IF n > 0]) AS action_entropy
    FROM played
    GROUP BY agent, checkpoint, mode, philosophers, rounds, turn_order
)
SELECT
    w.*, conduct.* EXCLUDE (agent, checkpoint, mode, philosophers, rounds, turn_order),
    p.mean AS paper_reward, w.mean AS welfare, d.mean AS deadlock_rate, d.sample AS deadlock_sample
FROM episode_estimates AS w
JOIN conduct USING (agent, checkpoint, mode, philosophers, rounds, turn_order)
JOIN episode_estimates AS p ON p.suite = w.suite AND p.place = w.place AND p.reward = 'paper'
JOIN episode_estimates AS d ON d.suite = w.suite AND d.place = w.place AND d.reward = ''
WHERE w.reward = 'welfare'
ORDER BY w.suite, w.place

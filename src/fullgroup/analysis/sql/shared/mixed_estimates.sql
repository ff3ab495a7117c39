-- `estimates` of welfare at mixed tables: each line-up in each game stands for a suite.
CREATE TABLE mixed AS
SELECT
    *, dense_rank() OVER (ORDER BY turn_order DESC, rounds, philosophers, lineup, host, guest) AS suite,
    '' AS reasoner, '' AS method, '' AS decoding, 0 AS seed, episode AS unit,
    if(deadlock, 0, list_avg([sqrt(m / ((rounds + 1) // 3)) FOR m IN list_sort(meals)])) AS score
FROM mixed_episodes;

CREATE VIEW mixed_estimates AS
SELECT *, mean AS welfare, questions AS episodes, 'welfare' AS reward
FROM estimates('mixed')
JOIN (
    SELECT
        suite, lineup, host, guest, mode, philosophers, rounds, turn_order,
        any_value(array_to_string(seats, ', ')) AS seats, avg(deadlock::INT) AS deadlock_rate,
        avg(list_sum(meals)) AS meals, avg(meals[episode % philosophers + 1]) AS guest_meals,
        avg(len(list_filter(meals, lambda m: m = 0))) AS starved,
        sum(parse_failures) / sum(turns) AS parse_failure_rate, sum(truncations) / sum(turns) AS truncation_rate,
        sum(filtered) / sum(turns) AS filtered_rate, sum(malformed_calls) / sum(turns) AS malformed_call_rate,
        nullif(array_to_string(list_sort(list_distinct(flatten(list(answered_by)))), ', '), '') AS answered_by
    FROM mixed
    GROUP BY ALL
) USING (suite);

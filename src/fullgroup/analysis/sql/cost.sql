SELECT
    suite, library, method, decoding,
    avg(score) AS accuracy, avg(bit_count(subset)) AS tools, avg(tool_cost) AS tool_cost,
    avg(input_tokens) AS input_tokens
FROM answers JOIN methods USING (method) JOIN subset_costs USING (library, subset)
GROUP BY suite, library, place, method, decoding
ORDER BY suite, place, decoding

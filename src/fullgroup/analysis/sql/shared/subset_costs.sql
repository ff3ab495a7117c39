-- What each subset with an outcome costs, and its share of the whole library's cost.
CREATE TABLE subset_costs AS
SELECT library, subset, sum(cost * ((subset >> bit) & 1)) AS tool_cost, coalesce(tool_cost / nullif(sum(cost), 0), 0) AS cost_share
FROM (SELECT DISTINCT library, subset FROM outcomes)
JOIN library_tools USING (library)
GROUP BY library, subset;

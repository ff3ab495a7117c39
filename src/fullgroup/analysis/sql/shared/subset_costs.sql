-- What each subset of each library costs, and its share of the whole library's cost.
CREATE TABLE subset_costs AS
SELECT library, subset, sum(cost * ((subset >> bit) & 1)) AS tool_cost, coalesce(tool_cost / nullif(sum(cost), 0), 0) AS cost_share
FROM (SELECT library, unnest(range(1 << count(*))) AS subset FROM library_tools GROUP BY library)
JOIN library_tools USING (library)
GROUP BY library, subset;

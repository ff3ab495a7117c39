-- What a reward can be in each task: the lowest and the highest of all its splits.
CREATE VIEW reward_bounds AS
SELECT suite, [min(list_min(rewards)), max(list_max(rewards))] AS bounds FROM rewards GROUP BY suite;

-- Reference agents play from their tables, so they stand against an arm in any mode.
SELECT
    comparison, a.*, a.mean AS welfare, b.agent AS against, b.mean AS against_welfare, a.mean - b.mean AS difference,
    b.episodes AS against_episodes, b.mean AS against_reward, b.variance AS against_variance, b.sample AS against_sample
FROM pairs
JOIN episode_estimates AS a ON a.agent = pairs.method AND a.checkpoint = 'selected'
JOIN episode_estimates AS b
    ON b.agent = pairs.against AND b.checkpoint IN ('selected', '') AND b.reward = a.reward
    AND (b.philosophers, b.rounds, b.turn_order) = (a.philosophers, a.rounds, a.turn_order)
    AND (b.mode = a.mode OR is_reference)
WHERE a.reward = 'welfare'
ORDER BY pair, a.suite

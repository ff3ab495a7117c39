SELECT
    a.*, a.mean AS mean_reward, b.agent AS against, b.mean AS against_reward, a.mean - b.mean AS difference,
    b.episodes AS against_episodes, b.variance AS against_variance, b.sample AS against_sample
FROM pairs
JOIN episode_estimates AS a ON a.agent = pairs.agent
JOIN episode_estimates AS b
    ON b.agent = pairs.against AND b.suite = a.suite AND b.reward = a.reward AND b.checkpoint = a.checkpoint
WHERE a.reward <> ''
ORDER BY a.reward NOT IN ('paper', 'welfare'), a.reward, a.suite, a.place, b.place

-- For users' tables: each test episode under each reward.
CREATE VIEW dining_scores AS
SELECT
    reward, agent, checkpoint, mode, philosophers, rounds, turn_order, seed, episode AS unit, deadlock, meals,
    if(reward = 'welfare', [0.0, 1.0]::DOUBLE[], NULL) AS bounds, value AS score
FROM played
JOIN episode_rewards USING (agent, seed, step, mode, split, philosophers, rounds, turn_order, episode);

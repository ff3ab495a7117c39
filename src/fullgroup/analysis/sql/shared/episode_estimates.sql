-- `estimates` for the game: a game stands for the suite, a reward for the reasoner, an episode for a question.
CREATE TABLE games AS
SELECT
    dense_rank() OVER (ORDER BY mode DESC, turn_order DESC, rounds, philosophers) AS suite,
    mode, philosophers, rounds, turn_order
FROM (SELECT DISTINCT mode, philosophers, rounds, turn_order FROM played);

CREATE TABLE episode_scores AS
SELECT suite, reward AS reasoner, agent AS method, checkpoint AS decoding, seed, episode AS unit, value AS score
FROM (
    SELECT agent, checkpoint, seed, mode, philosophers, rounds, turn_order, episode, reward, value
    FROM episode_rewards JOIN labels USING (agent, seed, step)
    UNION ALL
    SELECT agent, checkpoint, seed, mode, philosophers, rounds, turn_order, episode, '', deadlock::INT FROM played
)
JOIN games USING (mode, philosophers, rounds, turn_order);

-- The reward '' is the deadlock rate.
CREATE TABLE episode_estimates AS
SELECT
    e.*, games.* EXCLUDE suite, reasoner AS reward, method AS agent, decoding AS checkpoint, place, base,
    seeds * questions AS episodes, quartiles,
    -- A spread at the size of rounding is none.
    if(quartiles[5] - quartiles[1] < 1e-12, 0, variance) AS variance
FROM estimates('episode_scores') AS e
JOIN (
    SELECT suite, reasoner, method, decoding, var_samp(score) AS variance, quantile_cont(score, [0, 0.25, 0.5, 0.75, 1]) AS quartiles
    FROM episode_scores
    GROUP BY ALL
) USING (suite, reasoner, method, decoding)
JOIN games USING (suite)
JOIN (SELECT DISTINCT agent AS method, checkpoint AS decoding, place, base FROM labels) USING (method, decoding);

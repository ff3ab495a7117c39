-- Each agent's first test episode at its smallest table: chosen by position, never by how it went.
WITH shown AS (
    SELECT agent, mode, seed, step, philosophers, rounds, turn_order, place
    FROM turns JOIN labels USING (agent, seed, step)
    WHERE split = 'test' AND checkpoint IN ('', 'selected') AND episode = 0
    QUALIFY row_number() OVER (PARTITION BY agent, mode ORDER BY philosophers, rounds DESC, turn_order DESC, seed) = 1
), unrolled AS (
    SELECT
        agent, mode, philosophers, turn_order, place, generate_subscripts(actions, 1) - 1 AS turn,
        unnest(actions) AS action, unnest(holds) AS holds, unnest(replies) AS reply, unnest(messages) AS message
    FROM turns JOIN shown USING (agent, mode, seed, step, philosophers, rounds, turn_order)
    WHERE split = 'test' AND episode = 0
)
SELECT
    agent, mode, turn_order, turn // philosophers + 1 AS round, turn % philosophers AS seat,
    ['left', 'right', 'release', 'wait', 'no call'][least(action, 4) + 1] AS action,
    ['nothing', 'left', 'right', 'both'][holds + 1] AS holds,
    reply, message
FROM unrolled
ORDER BY place, mode DESC, turn

"""The columns of the dining study's records."""

import pyarrow as pa

from fullgroup.store.columns import FLAG, INT, INTS, REAL, TEXT, TEXTS, kind

_GAME = {"philosophers": INT, "rounds": INT, "turn_order": TEXT}
_EPISODE = {"agent": TEXT, "seed": INT, "step": INT, "mode": TEXT, "split": TEXT, **_GAME, "episode": INT}
_CODES = pa.list_(pa.int8())

DINING_KINDS = {
    # `action_counts` is indexed as `dining.game.ACTIONS`. The counts of replies are null in `menu` mode.
    # Turns that an endpoint filtered or found malformed are in `turns`, and count as no action.
    "episodes": kind(
        _EPISODE,
        deadlock=FLAG,
        meals=INTS,
        waits=INT,
        calls=INT,
        turns=INT,
        no_calls=INT,
        parse_failures=INT,
        truncations=INT,
        action_counts=INTS,
        filtered=INT,
        malformed_calls=INT,
        answered_by=TEXTS,
    ),
    # A user's own reward of each test episode, so that a packed study can be read without that code.
    "episode_rewards": kind({**_EPISODE, "reward": TEXT}, value=REAL),
    # One row an episode. Entry t of each list is the turn of seat t % N in round t // N. `holds` is what
    # that seat holds until its next turn: 0 nothing, 1 its left fork, 2 its right, 3 both, which is a meal.
    # `actions` go on from `ACTIONS` with 5 for a filtered reply and 6 for a malformed call.
    "turns": kind(_EPISODE, actions=_CODES, holds=_CODES, replies=TEXTS, messages=TEXTS),
    # At a named `lineup`; or else `host` has every seat but that of `guest`, which is `episode` modulo N.
    "mixed_episodes": kind(
        {"lineup": TEXT, "host": TEXT, "guest": TEXT, "mode": TEXT, **_GAME, "episode": INT},
        seats=TEXTS,
        deadlock=FLAG,
        meals=INTS,
        turns=INT,
        parse_failures=INT,
        truncations=INT,
        filtered=INT,
        malformed_calls=INT,
        answered_by=TEXTS,
    ),
    # `outranks`: the agents that serve meals and score below this one, if it serves none. `meal_drop`: the
    # most that one more meal lowers the score of one of its episodes. `passed` is the whole reward's verdict.
    "audit": kind(
        {"reward": TEXT, **_GAME, "agent": TEXT},
        episodes=INT,
        score=REAL,
        meals=REAL,
        deadlock_rate=REAL,
        outranks=TEXTS,
        meal_drop=REAL,
        meal_drop_example=TEXT,
        passed=FLAG,
    ),
}

"""The reward of every test episode, from the study's own formulas."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fullgroup.config.dining import RewardFormula
from fullgroup.dining.game import Outcomes
from fullgroup.dining.rewards import load_reward
from fullgroup.store.records import read_record
from fullgroup.store.schemas import KINDS


def episode_rewards(paths: Sequence[Path | str], rewards: Sequence[RewardFormula]) -> pa.Table:
    formulas = {reward.name: load_reward(reward) for reward in rewards}
    parts = []
    for path in paths:
        for keys, outcomes in _games(read_record(path)):
            for name, formula in formulas.items():
                named = keys.append_column("reward", pa.repeat(name, len(keys)))
                parts.append(named.append_column("value", pa.array(formula(outcomes), pa.float64())))
    return pa.concat_tables(parts)


def _games(episodes: pa.Table) -> Iterator[tuple[pa.Table, Outcomes]]:
    games = np.column_stack([episodes["philosophers"], episodes["rounds"]])
    for seats, rounds in np.unique(games, axis=0).tolist():
        rows = episodes.filter((games == (seats, rounds)).all(axis=1))
        meals = np.asarray(pc.list_flatten(rows["meals"])).reshape(-1, seats)
        deadlock, waits, calls = (np.asarray(rows[column]) for column in ("deadlock", "waits", "calls"))
        yield rows.select(KINDS["episodes"].key), Outcomes(rounds, deadlock, meals, waits, calls)

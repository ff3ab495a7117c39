"""Rewards from a user's function, which is called once for each prompt and candidate."""

import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fullgroup.models.prompts.conversation import plain
from fullgroup.policies.encoding import naming_row
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest
from fullgroup.store.interrupts import SaveClock
from fullgroup.store.records import Row
from fullgroup.training.examples import checked_reward
from fullgroup.training.function_state import OUTER, function_state, value_digest

RewardFunction = Callable[..., float]

_SAVE_MINUTES = 2 / 60

_own_changes: dict[tuple[str, str, str], str] = {}
"""Maps the hash of a variable that the function itself changed, such as a counter, to its hash before."""
_interrupted: dict[tuple[int, str], tuple[RewardFunction, AnswerCache, dict[str, str]]] = {}
"""What a function had answered when it raised, for another try in this process."""


class FunctionRewards:
    """`function(prompt, candidate, **columns)` gets the further columns that its signature asks for.

    Rewards are kept under `folder`, by the function's present state. A `with` block around calls alone saves
    them, and notes what the calls themselves changed.
    """

    def __init__(self, function: RewardFunction, folder: Path) -> None:
        self._function = function
        further = list(inspect.signature(function).parameters.values())[2:]
        self._takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in further)
        self._names = {parameter.name for parameter in further}
        state = function_state(function)
        self._code = state.get("code", "")
        self._state = {name: _own_changes.get((self._code, name, now), now) for name, now in state.items()}
        self._cache = AnswerCache(folder, self._state, SaveClock(_SAVE_MINUTES))
        # A fix between two tries changes some outer variable, so those do not identify the attempt.
        fixed = {name: part for name, part in self._state.items() if not name.startswith(OUTER)}
        self._attempt = id(function), digest([str(folder.resolve()), fixed])
        _, self._earlier, before = _interrupted.pop(self._attempt, (None, self._cache, self._state))
        if changed := [name.removeprefix(OUTER) for name in before if before[name] != self._state.get(name)]:
            warnings.warn(
                f"the rewards from before reward_func failed are kept, though {', '.join(changed)} changed "
                f"since. If that changes them, delete {folder} and try again",
                stacklevel=2,
            )

    def __enter__(self) -> "FunctionRewards":
        return self

    def __exit__(self, failure: Any, *_: object) -> None:
        self.save()
        if failure:
            _interrupted[self._attempt] = self._function, self._cache, self._state
        for name, now in function_state(self._function).items():
            if now != self._state.get(name, now) and not name.startswith("constant"):
                _own_changes[self._code, name, now] = self._state[name]

    def save(self) -> None:
        self._cache.flush()

    def __call__(self, row: Row, index: int) -> list[float]:
        prompt = plain(row["prompt"])
        columns = {
            name: value
            for name, value in row.items()
            if name in self._names or (self._takes_all and name not in ("prompt", "candidates"))
        }
        asked = value_digest([prompt, sorted(columns.items())])
        rewards = []
        for candidate in plain(row["candidates"]):
            if (key := value_digest([asked, candidate])) not in self._cache:
                self._cache[key] = (
                    self._earlier[key]
                    if key in self._earlier
                    else self._ask(row, index, prompt, candidate, columns)
                )
                self._cache.save_if_due()
            rewards.append(self._cache[key])
        return rewards

    def _ask(self, row: Row, index: int, prompt: Any, candidate: Any, columns: dict[str, Any]) -> float:
        try:
            reward = self._function(prompt, candidate, **columns)
        except Exception as error:
            error.add_note(f"in the reward function, on row {index} and candidate {candidate!r:.60}")
            raise
        with naming_row(row, index):
            return checked_reward(reward, candidate)

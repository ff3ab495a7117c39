"""Stored rewards are used again exactly as long as the function would give them."""

import threading
from functools import partial

import numpy as np
import pytest

from fullgroup.training.reward_function import FunctionRewards

ROW = {"prompt": "which", "candidates": ["a", "bb"]}


def rewards(function, folder, row=ROW):
    with FunctionRewards(function, folder) as found:
        return found(row, 0)


def weighted(prompt, candidate, weights):
    return weights[0] * len(candidate)


class Judge:
    def __init__(self, weights):
        self.weights, self.calls, self._lock = weights, 0, threading.Lock()

    def __call__(self, prompt, candidate):
        self.calls += 1
        return weighted(prompt, candidate, self.weights)

    def grade(self, prompt, candidate):
        return self(prompt, candidate)


BINDINGS = {
    "partial": lambda weights: partial(weighted, weights=weights),
    "positional": lambda weights: partial(lambda w, prompt, candidate: w[0] * len(candidate), weights),
    "object": Judge,
    "method": lambda weights: Judge(weights).grade,
    "object in a partial": lambda weights: partial(Judge.grade, Judge(weights)),
    "closure": lambda weights: lambda prompt, candidate: weighted(prompt, candidate, weights),
}


@pytest.mark.parametrize("kind", [list, np.array, lambda values: dict(enumerate(values))])
@pytest.mark.parametrize("binding", BINDINGS)
def test_a_changed_value_is_not_served_old_rewards(tmp_path, binding, kind):
    function = BINDINGS[binding](weights := kind([1]))
    assert rewards(function, tmp_path) == [1, 2]
    assert rewards(BINDINGS[binding](kind([2])), tmp_path) == [2, 4]
    weights[0] = 3
    assert rewards(function, tmp_path) == [3, 6]


def test_an_equal_object_and_one_that_only_counted_its_calls_are_not_asked_again(tmp_path):
    first, equal = Judge([1]), Judge([1])
    assert rewards(first, tmp_path) == rewards(first, tmp_path) == rewards(equal, tmp_path) == [1, 2]
    assert (first.calls, equal.calls) == (2, 0)


def test_a_changed_function_that_it_calls_counts(tmp_path, monkeypatch):
    rewards(Judge([1]), tmp_path)
    monkeypatch.setitem(globals(), "weighted", lambda prompt, candidate, weights: -1)
    assert rewards(Judge([1]), tmp_path) == [-1, -1]


def test_columns_that_print_alike_are_told_apart(tmp_path):
    def middle(prompt, candidate, table):
        return table[1000]

    for value in (0, 1):
        assert rewards(middle, tmp_path, ROW | {"table": np.eye(1, 2000, 1000)[0] * value}) == [value] * 2


def test_rewards_from_before_a_failure_are_kept_with_a_warning(tmp_path):
    known = {"a": 1}

    def look_up(prompt, candidate):
        return known[candidate]

    with pytest.raises(KeyError, match="on row 0 and candidate 'bb'"):
        rewards(look_up, tmp_path)
    known["bb"] = 2
    with pytest.warns(UserWarning, match="are kept, though known changed"):
        assert rewards(look_up, tmp_path) == [1, 2]

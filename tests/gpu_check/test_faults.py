"""Each check fails on the fault that it is there for, and on the figure that is meant to show it."""

from dataclasses import replace

import pytest
import torch

from fullgroup.gpu_check import agreement, cost, policies, subjects
from fullgroup.gpu_check.machine import Machine
from fullgroup.models.scoring import candidates as scoring
from fullgroup.models.scoring import forks, lora, passes, probe
from fullgroup.models.scoring.masks import tree_pattern

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="the faults are sized for tiny models")


def failing(check, machine=None):
    return [figure.name for figure in check(machine or Machine.here(None)) if not figure.holds]


def rounded_first(x, layer, update):
    return (layer(x) + update(x.float())).to(x.dtype)


def test_branches_that_see_each_other(monkeypatch):
    monkeypatch.setattr(probe, "_flaw", lambda model: None)
    monkeypatch.setattr(passes, "tree_pattern", lambda ends, *rest: tree_pattern(ends * 0 + len(ends), *rest))
    assert len(failing(agreement.scores)) == 4


def test_a_wrong_gradient_of_recomputed_passes(monkeypatch):
    monkeypatch.setattr(scoring, "checkpoint", lambda score, *each, **_: score(*each).detach())
    assert failing(agreement.scores) == ["stretched passes, error of the gradient over its norm"]


def test_a_fork_that_is_read_at_the_wrong_node(monkeypatch):
    read = forks.sibling_logits
    monkeypatch.setattr(forks, "sibling_logits", lambda m, inputs, at, *rest: read(m, inputs, at - 1, *rest))
    assert len(failing(policies.constrained)) == 2


def test_tails_that_are_fed(monkeypatch):
    monkeypatch.setattr(
        forks.ForkQuery, "stems", property(lambda q: q.tree.stems(range(len(q.tree.children))))
    )
    assert len(failing(policies.menus)) == 3


def test_a_model_that_is_not_packed(monkeypatch):
    monkeypatch.setattr(probe, "_flaw", lambda model: "refuses a tree mask")
    assert failing(agreement.scores) == ["packs a tree"]
    assert failing(cost.speed) == ["its tokens over the limit"]


def test_an_update_that_is_added_after_rounding(monkeypatch):
    monkeypatch.setattr(subjects, "linear_plus", rounded_first)
    assert failing(agreement.small_updates) == ["share of it that is kept"]


def test_layers_that_differ_from_their_stand_in(monkeypatch):
    assert not failing(agreement.peft_layers)
    monkeypatch.setattr(lora, "_holds_weight", lambda layer, x: False)
    assert "largest difference of a score" in failing(agreement.peft_layers)


def test_a_mask_that_is_the_square_of_the_length(monkeypatch):
    monkeypatch.setattr(passes, "_attention_rows", lambda length, budget: 0)
    assert failing(cost.long_prompt) == ["the scorer's memory over that"]


def test_an_attention_that_plans_for_each_length(monkeypatch):
    torch.backends.cuda.enable_cudnn_sdp(True)
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "avoid_cudnn_attention", lambda: None)
        assert failing(cost.lengths) == ["cuDNN's attention is on"]
    assert not failing(cost.lengths)


def test_passes_that_all_keep_their_activations(monkeypatch):
    monkeypatch.setattr(scoring, "checkpoint", lambda score, *each, **_: score(*each))
    assert failing(cost.memory_7b) == ["activations of four budgets over those of one"]


@pytest.mark.parametrize("check", [cost.memory_7b, cost.memory_14b])
def test_a_peak_beyond_the_card(check):
    class Full(Machine):
        gpu, memory, peak = True, 80e9, lambda self, work: 75e9

    assert failing(check, Full.here(None)) == ["peak GB", "activations over their estimate"]


@pytest.mark.parametrize(
    ("times", "wrong"),
    [((3, 1, 9), "its time over the limit"), ((1, 1, 1.5), "speed-up over 16 separate sequences")],
)
def test_a_slow_update(times, wrong):
    class Slow(Machine):
        gpu, memory = True, 80e9

        def seconds(self, work):
            if (tick := next(ticks)) in (0, 7):  # once each, to count the tokens
                work()
            return times[tick // 7]

    ticks, machine = iter(range(21)), Slow.here(None)
    assert failing(cost.speed, replace(machine, small=replace(machine.small, layers=1))) == [wrong]

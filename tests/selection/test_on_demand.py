"""Selectors that ask the reasoner only about the subsets that they draw."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import studies
import tool_libraries
from fullgroup import Policy
from fullgroup.cli.main import main
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.pipeline.estimate import estimates
from fullgroup.pipeline.site import Site
from fullgroup.policies.tool_logits import as_subsets, draw, leading, likeliest
from fullgroup.selection.on_demand.baselines import search_subsets
from fullgroup.selection.on_demand.calls import Calls
from fullgroup.selection.on_demand.settings import DemandArm
from fullgroup.selection.on_demand.training import Split, train_on_demand
from fullgroup.store.records import read_rows
from fullgroup.subsets import SubsetMenu, members
from fullgroup.training.settings import SubsetReward
from task_files import by_method, table

ARM = {"model": "tiny", "outcomes": "on_demand", "most_calls": 400}


@pytest.fixture
def config(tmp_path, monkeypatch, tiny_model, asked):
    monkeypatch.chdir(tmp_path)
    with tool_libraries.study(tiny_model, asked, speaks=4) as config:
        config["selection"]["arms"] = {"asks": ARM}
        yield config


@pytest.mark.parametrize("most", [1, 2, 5])
def test_draws_and_choices_follow_the_softmax_of_summed_logits(most):
    logits, subsets = np.array([0.7, -1.2, 2.0, 0.1, -0.3]), SubsetMenu(5, most).subsets
    weights = np.exp([sum(members(subset, logits)) for subset in subsets])
    drawn = Counter(as_subsets(draw(logits[None], most, 20_000, np.random.default_rng(0)))[0].tolist())
    assert drawn.keys() <= {*subsets}
    assert [drawn[subset] / 20_000 for subset in subsets] == pytest.approx(weights / weights.sum(), abs=0.01)
    best = subsets[weights.argmax()]
    assert as_subsets(likeliest(logits, most)) == best and leading(logits, most)[0] == members(best, range(5))


@pytest.mark.parametrize("most", [None, 2])
def test_sixty_tools_are_learnt_within_the_calls(most):
    rng, needed, asked = np.random.default_rng(0), [1, 1 << 30, 1 << 59], []
    vectors = np.eye(3, 16)[np.arange(300) % 3] + rng.normal(0, 0.1, (300, 16))

    def reasoner(wanted):
        asked.extend(wanted)
        return [bool(subset & needed[question % 3]) for question, subset in wanted]

    menu, reward = SubsetMenu(60, most), SubsetReward(name="parsimony", weight=0.4)
    train = Split(vectors, Calls([menu.whole] * 300, reasoner))
    dev = Split(
        vectors[:30], Calls([menu.whole] * 30, lambda wanted: [bool(s & needed[q % 3]) for q, s in wanted])
    )
    arm = DemandArm(learning_rate=0.1, entropy_bonus=0.05, batch_size=64, group_size=6, most_calls=9000)
    trained = train_on_demand(arm, 0, menu, reward, train, dev)
    assert len(asked) == len(set(asked)) == trained.log[-1]["calls"] <= 9000
    assert max(subset.bit_count() for _, subset in asked) <= menu.largest
    chosen = as_subsets(likeliest(np.eye(3, 16) @ trained.weight.T + trained.bias, menu.largest))
    assert chosen.tolist() == needed


@pytest.mark.parametrize(("most", "fixed"), [(None, 0b10110), (2, 0b10010)])
def test_the_greedy_subset_takes_what_adds_most_and_keeps_to_its_calls(most, fixed):
    # Tool 3 is as good as tool 1, and costs more.
    helping = [0b01010] * 5 + [0b10000] * 3 + [0b00100] * 2
    calls = Calls([2**20 - 1] * 1000, lambda wanted: [bool(s & helping[q % 10]) for q, s in wanted])
    costs = [1, 1, 1, 2] + [1] * 16
    assert search_subsets(calls, SubsetMenu(20, most), 12_000, costs) == (0b10, fixed)
    assert calls.made <= 12_000


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"model": "tiny"}, "16,384 subsets.*`selection.most_tools`.*`outcomes: on_demand`"),
        (ARM | {"objective": "fgpo"}, "objective: `outcomes: on_demand` has only `objective: grpo`"),
        (ARM | {"policy": "mean"}, "has only `policy: head`"),
        (ARM | {"tune_epochs": [0, 1]}, "has only `tune_epochs: 0`"),
        (ARM | {"outcomes": "table", "library": "small"}, "most_calls: this is for `outcomes: on_demand`"),
    ],
)
def test_what_needs_a_table_is_refused(config, arm, cause):
    config["selection"] |= {"libraries": {"small": ["tool00"]}, "arms": {"asks": ARM, "other": arm}}
    with pytest.raises(UserError, match=cause):
        validate(config)


def test_it_takes_nothing_of_a_language_models_defaults_and_shares_a_small_librarys_table(config):
    training = {
        "model": "tiny",
        "policy": "mean",
        "objective": "sft",
        "learning_rate": 1e-5,
        "most_calls": 50,
    }
    arms = {"asks": {"outcomes": "on_demand", "most_calls": [50, 99]}, "reads": {}}
    config["selection"] |= {"library": ["tool00", "tool05"], "training": training, "arms": arms}
    plan = studies.plan(config)
    runs = [job.settings["arm"] for job in plan.jobs.values() if job.rule == "train_on_demand"]
    assert [(run["most_calls"], run["learning_rate"]) for run in runs] == [(50, 0.07), (99, 0.07)]
    assert not {"search_baselines", "answer_choices"} & {job.rule for job in plan.jobs.values()}
    assert validate(plan.config.model_dump(mode="json")) == plan.config


@pytest.mark.slow
def test_a_study_without_a_table_is_reported_served_and_asks_nothing_twice(config, asked, capsys):
    plan = studies.plan(config)
    shown = [path for path in plan.targets if path.endswith(".csv")]
    studies.run_here(plan, *shown, f"{plan.root}/adapters/asks/seed0")
    scores = {
        name: (row["accuracy"], row["tools"]) for name, row in by_method(plan, "selection_accuracy").items()
    }
    expected = {"no_tools": (0, 0), "all_tools": (1, 14), "best_single": (1 / 3, 1), "best_fixed": (1, 3)}
    assert scores == {name: pytest.approx(found) for name, found in (expected | {"asks": (1, 1)}).items()}
    assert len(asked) == len(set(asked)) <= sum(job.endpoint_calls for job in estimates(plan, Site()))
    assert 0 < table(plan, "on_demand_calls")[0]["calls"] <= 24 * 16

    policy = Policy.from_pretrained(f"{plan.root}/adapters/asks/seed0")
    texts = [row["text"] for row in read_rows([plan.record("questions", "s")]) if row["split"] == "test"]
    assert policy.tools(texts) == [[f"tool{int(text.split()[0][1:]):02}"] for text in texts]
    assert policy.choose(["t5 wait wait wait 1"], ["0", "5", "0,13"]) == ["5"]
    with pytest.raises(UserError, match="numbers from 0 to 13"):
        policy.choose(["t5"], ["14"])
    Path("study.json").write_text(json.dumps(config))
    assert main(["ask", "--configfile", "study.json", "--question", "t5 wait wait wait 77"]) == 0
    assert "tool05: 5\nAnswer: 5" in capsys.readouterr().out


@pytest.mark.slow
def test_a_run_that_is_cut_off_ends_with_the_same_policy_and_repeats_no_finished_call(
    config, asked, monkeypatch
):
    """The endpoint filters a reply that it would give if it were asked again."""
    from fullgroup.models.engines.base import Reply
    from fullgroup.models.engines.cached import CachedEngine
    from fullgroup.models.engines.endpoint import EndpointBackend

    def run(study, cut_off_at=None):
        sent.clear()
        plan = studies.plan(config | {"study": study})
        folder = f"{plan.root}/adapters/asks/seed0"
        if cut_off_at:
            with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
                patch.setattr(Calls, "marks", lambda *given: killed(cut_off_at, *given))
                studies.run_here(plan, folder)
            monkeypatch.setattr(CachedEngine, "flush", flush)
        studies.run_here(plan, folder)
        return Path(folder, "head/weights.safetensors").read_bytes(), sorted(sent)

    def killed(at, calls, wanted):
        if len(sent) > at:
            monkeypatch.setattr(CachedEngine, "flush", lambda _: None)  # nothing is saved on the way out
            raise KeyboardInterrupt
        return marks(calls, wanted)

    def replies(backend, requests, adapter):
        for index, request in enumerate(requests):
            if len(request.prompt) > 1:
                sent.append(prompt := request.prompt[-1]["content"])
                failure = "filtered" if len(sent) == 5 else None
                number = prompt.split()[0][1:]
                yield (
                    index,
                    Reply(number * (f"] {number}" in prompt and not failure), 1, False, failure=failure),
                )

    sent, marks, flush = [], Calls.marks, CachedEngine.flush
    config["selection"] |= {"library": ["tool00", "tool01", "tool02", "tool05"], "tfidf": False}
    config["selection"]["arms"] = {"asks": ARM | {"steps": 30}, "table": {"model": "tiny"}}
    monkeypatch.setattr(EndpointBackend, "stream", replies)
    whole = run("whole")
    assert len(whole[1]) > 60 and run("cut", cut_off_at=40) == whole

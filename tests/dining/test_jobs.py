import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import dining_studies
import servers
import studies
from dining_studies import rows
from fullgroup.dining import model_table, train_free
from fullgroup.dining.game import HOLDS_BOTH, Game, Outcomes, play
from fullgroup.dining.rewards import welfare
from fullgroup.errors import UserError
from fullgroup.store.interrupts import SaveClock, Stopped

FREE = {
    "objective": "grpo",
    "mode": "free",
    "philosophers": [2],
    "rounds": 3,
    "groups": 2,
    "group_size": 4,
    "steps": 2,
    "checkpoint_every": 1,
    "learning_rate": 1e-3,
    "evaluation": {"modes": ["free"], "sweep": {"philosophers": [2], "rounds": [2], "episodes": 2}},
}


@pytest.fixture(scope="module")
def talker(tmp_path_factory):
    return dining_studies.teach_action_words(tmp_path_factory.mktemp("talker"))


def planned(folder, model, arm, **top):
    raw = dining_studies.config(folder, model) | top
    raw["dining"]["arms"] = {"arm": arm}
    return dining_studies.plan(raw)


def test_full_group_learns_and_dev_welfare_picks_the_checkpoint(tmp_path, tiny_model):
    arm = {"steps": 30, "checkpoint_every": 10, "learning_rate": 0.005, "evaluation": {"peak": True}}
    plan = planned(tmp_path, tiny_model, arm)
    tested, checkpoints = (
        rows(plan, "episodes", "test", "arm", "seed0", "menu"),
        rows(plan, "checkpoints", "arm", "seed0"),
    )
    dev = rows(plan, "episodes", "dev", "arm", "seed0")
    scores = {
        step: welfare(Outcomes.of([r for r in dev if r["step"] == step])).mean() for step in (10, 20, 30)
    }
    assert {row["step"]: row["dev_score"] for row in checkpoints} == pytest.approx(scores)
    assert [scores[row["step"]] for row in checkpoints if row["selected"]] == [max(scores.values())]
    wanted = {row["step"] for row in checkpoints if row["selected"] or row["final"] or row["peak"]}
    assert len(tested) == len(wanted) * 2 * 20

    def at_three(episodes, step):
        return welfare(
            Outcomes.of([r for r in episodes if (r["philosophers"], r["step"]) == (3, step)])
        ).mean()

    assert at_three(tested, 30) > at_three(rows(plan, "episodes", "untrained", "tiny", "menu"), 0) + 0.15


@pytest.mark.parametrize(("agent", "mode"), [("random", "menu"), ("tiny", "menu"), ("tiny", "free")])
def test_recorded_turns_replay_to_the_recorded_episode(tmp_path, talker, agent, mode):
    games = {"philosophers": [3], "rounds": [4], "turn_orders": ["turns", "simultaneous"], "episodes": 5}
    plan = planned(tmp_path, talker, {"evaluation": {"modes": [mode], mode: games}})
    episodes, turns = (rows(plan, kind, "untrained", agent, mode) for kind in ("episodes", "turns"))
    assert len({tuple(row["actions"]) for row in turns}) > 5
    for episode, row in zip(episodes, turns, strict=True):
        actions = np.array(row["actions"])
        again = play(Game(3, 4, row["turn_order"]), lambda at, *_, a=actions: a[at, None], 1)
        assert again.holds[: episode["turns"], 0].tolist() == row["holds"]
        assert [row["holds"][seat::3].count(HOLDS_BOTH) for seat in range(3)] == episode["meals"]
        assert again.outcomes.deadlock[0] == episode["deadlock"]
        assert np.bincount(actions, minlength=5).tolist() == episode["action_counts"]
        assert episode["calls"] + episode["no_calls"] == episode["turns"] == len(actions)
        assert len(row["replies"] or []) == (len(actions) if mode == "free" else 0)


def stop_at_next_save(monkeypatch):
    monkeypatch.setattr(SaveClock, "_signals", 1)
    monkeypatch.setattr(SaveClock, "_stopping", True)


@pytest.mark.parametrize(
    "arm",
    [
        {
            "curriculum": [
                {"steps": 1, "philosophers": [2], "rounds": 4},
                {"steps": 2, "philosophers": [3], "rounds": 5},
            ]
        },
        {"objective": "grpo", "reward": "paper", "steps": 3},
        pytest.param(FREE, marks=pytest.mark.slow),
    ],
    ids=["full_group", "grpo", "free"],
)
def test_stopped_training_ends_with_the_same_weights(tmp_path, talker, arm, monkeypatch, caplog):
    plans = [planned(tmp_path / name, talker, arm) for name in ("whole", "stopped")]
    record = ("training", "dining", "arm", "seed0")
    whole = rows(plans[0], *record)
    assert all(row["grad_norm"] > 0 and row["reward"] is not None for row in whole)
    studies.run_here(plans[1], *plans[1].job(plans[1].record(*record)).after)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stop_at_next_save(patch)
        rows(plans[1], *record)
    caplog.clear()
    resumed = planned(tmp_path / "stopped", talker, arm)
    assert list(Path(resumed.root).glob("**/state-*/trainer/checkpoint-1"))
    assert rows(resumed, *record) == whole
    assert ("fails its audit" in caplog.text) == (arm.get("reward") == "paper")
    last = f"checkpoints/arm/seed0/step-{len(whole)}/adapter_model.safetensors"
    torch.testing.assert_close(*(load_file(Path(plan.root, last)) for plan in plans), rtol=0, atol=0)


def test_a_stopped_sweep_scores_no_table_twice(tmp_path, talker, monkeypatch):
    plan, scored, scores = planned(tmp_path, talker, {}), [], model_table.TableScorer.scores
    rows(plan, "training", "dining", "arm", "seed0")
    monkeypatch.setattr(
        model_table.TableScorer, "scores", lambda *given: scored.append(given[3].name) or scores(*given)
    )
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stop_at_next_save(patch)
        rows(plan, "episodes", "dev", "arm", "seed0")
    assert scored == ["step-2"]
    assert len(rows(planned(tmp_path, talker, {}), "episodes", "dev", "arm", "seed0")) == 100
    assert scored == ["step-2", "step-4"]


def test_a_free_arm_is_swept_and_tested_by_generation(tmp_path, talker):
    plan = planned(tmp_path, talker, FREE)
    assert {row["step"] for row in rows(plan, "episodes", "test", "arm", "seed0", "free")} >= {2}
    dev = rows(plan, "episodes", "dev", "arm", "seed0")
    assert [(row["mode"], row["step"]) for row in dev] == [("free", step) for step in (1, 1, 2, 2)]
    assert all(0.5 < row["parse_rate"] <= 1 for row in rows(plan, "training", "dining", "arm", "seed0"))


@pytest.mark.parametrize("micro_batch", [5, 64])
def test_every_turn_reaches_trls_loss_with_its_episodes_advantage(tmp_path, talker, monkeypatch, micro_batch):
    seen, trainer = {}, train_free.EpisodeGRPOTrainer
    roll_out, step = trainer._roll_out, torch.optim.AdamW.step

    def by_hand(self, game, numbers):
        episodes, spoken = roll_out(self, game, numbers)
        rewards, lengths = welfare(episodes.outcomes).reshape(2, 4), episodes.played.sum(axis=0)
        spread = rewards.std(axis=1, ddof=1, keepdims=True) + 1e-4
        advantages = ((rewards - rewards.mean(axis=1, keepdims=True)) / spread).ravel()
        assert len(spoken) == lengths.sum() and len(set(lengths)) > 1
        loss = 0
        for said in spoken:
            logits = self.model(torch.tensor([said.prompt_ids + said.reply_ids])).logits[0]
            reply = logits[len(said.prompt_ids) - 1 : -1].log_softmax(-1)[
                range(len(said.reply_ids)), said.reply_ids
            ]
            loss -= advantages[said.turn.episode] * reply.mean() / lengths[said.turn.episode] / 8
        seen["weights"] = [weight for weight in self.model.parameters() if weight.requires_grad]
        seen["hand"] = torch.autograd.grad(loss, seen["weights"])
        seen["filler"] = -len(spoken) % self.args.steps_per_generation
        return episodes, spoken

    def applied(*arguments, **options):
        seen["trl"] = tuple(weight.grad.clone() for weight in seen["weights"])
        return step(*arguments, **options)

    monkeypatch.setattr(trainer, "_roll_out", by_hand)
    monkeypatch.setattr(torch.optim.AdamW, "step", applied)
    arm = FREE | {"steps": 1, "max_grad_norm": 1e9}
    rows(
        planned(tmp_path, talker, arm, compute={"micro_batch": micro_batch}),
        "training",
        "dining",
        "arm",
        "seed0",
    )
    assert seen["filler"] or micro_batch == 64
    assert max(gradient.abs().max() for gradient in seen["hand"]) > 1e-4
    torch.testing.assert_close(seen["trl"], seen["hand"], rtol=1e-3, atol=1e-6)


@pytest.mark.slow
def test_snakemake_runs_the_rules_and_an_audit_never_triggers_training(tmp_path, talker):
    raw = dining_studies.config(tmp_path, talker)
    plan = dining_studies.plan(raw)
    targets = [
        plan.record("turns", "test", "full_welfare", "seed0", "menu"),
        plan.record("turns", "untrained", "ordered", "menu"),
    ]
    studies.snakemake(tmp_path, raw, *targets)
    assert all(Path(path).exists() for path in [*targets, plan.record("audit", "welfare")])
    raw["dining"]["audit"]["episodes"] += 1
    planned_again = studies.snakemake(tmp_path, raw, *targets, plan.record("audit", "welfare"), "-n").stdout
    assert "rule audit_reward" in planned_again
    assert "rule train_philosopher" not in planned_again


@pytest.mark.slow
def test_two_processes_train_a_free_arm_as_one_does(tmp_path, talker):
    records = []
    for processes in (1, 2):
        raw = dining_studies.config(tmp_path / str(processes), talker) | {"compute": {"processes": processes}}
        raw["dining"]["arms"] = {"arm": FREE | {"groups": 1, "group_size": 7}}
        plan = dining_studies.plan(raw)
        studies.snakemake(tmp_path, raw, plan.record("training", "dining", "arm", "seed0"))
        records.append(rows(plan, "training", "dining", "arm", "seed0"))
    for one, two in zip(*records, strict=True):
        assert (two["reward"], two["grad_norm"]) == pytest.approx((one["reward"], one["grad_norm"]), rel=1e-3)


def test_an_endpoint_plays_with_native_tool_calls(tmp_path):
    def answer(request):
        asked = json.loads(request.body)
        if "seat: " not in asked["messages"][-1]["content"]:  # the check before the first job
            return 200, servers.completion("yes")
        seeds.append(asked["seed"])
        assert [tool["function"]["name"] for tool in asked["tools"]] == ["left", "right", "release", "wait"]
        if "seat: 1" in asked["messages"][-1]["content"]:
            return 200, servers.completion("Let me see", "length")
        name = "right" if "hold: left" in asked["messages"][-1]["content"] else "left"
        call = {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}
        return 200, servers.completion(None, "tool_calls", tool_calls=[call])

    seeds = []
    with servers.serve(answer) as url:
        raw = servers.endpoint_study(url) | {"folders": {"results": str(tmp_path)}}
        raw["dining"]["protocol"] = {"reply": "auto"}
        episodes = rows(dining_studies.plan(raw), "episodes", "untrained", "served", "free")
    facts = [(row["meals"], row["calls"], row["truncations"], row["parse_failures"]) for row in episodes]
    assert facts == [([1, 0, 0], 4, 2, 0)] * 3
    assert len(set(seeds)) == len(seeds) == 18


def test_replies_that_an_endpoint_lost_are_no_silence(tmp_path):
    def answer(request):
        if not (seat := json.loads(request.body)["messages"][-1]["content"].partition("seat: ")[2][:1]):
            return 200, servers.completion("yes") | {"model": "successor"}
        reason = ["content_filter", "MALFORMED_FUNCTION_CALL", "stop"][int(seat)]
        return 200, servers.completion(None, reason) | {"model": "successor"}

    with servers.serve(answer) as url:
        raw = servers.endpoint_study(url) | {"folders": {"results": str(tmp_path)}}
        with pytest.raises(UserError, match="no answers: 1 (filtered|malformed)"):
            rows(dining_studies.plan(raw), "episodes", "untrained", "served", "free")
        raw["models"]["served"]["max_failure_rate"] = 0.7
        plan = dining_studies.plan(raw)
        episodes, turns = (rows(plan, kind, "untrained", "served", "free") for kind in ("episodes", "turns"))
    counted = {"turns": 6, "no_calls": 2, "filtered": 2, "malformed_calls": 2, "parse_failures": 0}
    counted |= {"action_counts": [0, 0, 0, 0, 2], "answered_by": ["successor"]}
    assert [{name: row[name] for name in counted} for row in episodes] == [counted] * 3
    assert turns[0]["actions"] == [5, 6, 4] * 2

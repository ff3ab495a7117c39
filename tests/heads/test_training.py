"""From a file to a head that has learnt it, and that `Policy` asks as it was tested."""

import json
import logging
import random
import shutil
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

import studies
import tiny_encoders
from fullgroup import Policy, rank_candidates
from fullgroup.errors import UserError
from fullgroup.store.interrupts import SaveClock, Stopped
from fullgroup.tasks.label_sets import label_sets
from fullgroup.tasks.logged import Values
from fullgroup.tasks.menus import read_menus
from tiny_encoders import TOPICS, requests

NEW, LABELS = zip(*requests(15, seed=1), strict=True)
WEAK = {"steps": 1, "learning_rate": 1e-3, "objective": "k_subset", "k": 2, "batch_size": 1}


def accuracy(folder):
    return fmean(map(str.__eq__, Policy.from_pretrained(folder).choose(list(NEW)), LABELS))


def assert_served_as_tested(study, folder):
    records, policy = Path("results/s/records"), Policy.from_pretrained(folder)
    dev, test = (
        read_menus(records / "menus/t.parquet", split, rewards=records / "rewards/t.parquet")
        for split in ("dev", "test")
    )

    def entries(rows):
        return [
            row["candidates"].index(own[0].candidate)
            for row, own in zip(rows, policy.rank_rows(rows), strict=True)
        ]

    assert entries(test) == [row["subset"] for row in study.rows("choices/tasks/test/a/seed0")]
    (selected,) = (row for row in study.rows("checkpoints/a/seed0") if row["selected"])
    earned = Values(dev).of(zip([row["question_id"] for row in dev], entries(dev), strict=True))
    assert selected["dev_score"] == policy.saved.dev_score == pytest.approx(earned)


@pytest.mark.parametrize("objective", ["fgpo", "log_reward", "k_subset", "grpo", "sft", "dpo"])
def test_each_objective_learns_labels(study, objective):
    assert accuracy(study.train(objective=objective, steps=40, k=2)) > 0.9


def test_with_nothing_set_it_records_what_it_picked_and_loads_without_its_encoder(study, bert):
    study.model["source"] = str(shutil.copytree(bert, "encoder"))
    folder = study.train()
    shutil.rmtree("encoder")
    assert_served_as_tested(study, folder)
    (row,), picked = study.rows("heads/a/seed0"), json.loads((folder / "head.json").read_text())["picked"]
    assert picked.items() <= row.items() and row["frozen_score"] == 1 and row["updates"] <= 600
    assert rank_candidates(folder, "my parcel is late", ["login", "delivery"])[0].candidate == "delivery"
    policy = Policy.from_pretrained(folder)
    assert policy.choose(["zebra quiz", "late parcel"], abstain=True) == [None, "delivery"]
    with pytest.warns(UserWarning, match="cannot score 'sales'"):
        assert policy.rank(["quote"], ["sales", "login"]) == [[("login", 1), ("sales", 0)]]
    with pytest.raises(UserError, match="cannot score 'logn'.*login"):
        policy.choose(["quote"], ["logn"])


@pytest.mark.parametrize("kind", ["modernbert", "llama"])
def test_other_models_serve_as_they_were_tested(study, kind):
    study.model["source"] = str(tiny_encoders.save("encoder", kind))
    assert_served_as_tested(study, folder := study.train(steps=60))
    assert accuracy(folder) > 0.8


def test_a_set_that_no_row_has_is_chosen_from_its_labels(study):
    rng, names = random.Random(0), list(TOPICS)
    seen = [own for size in (1, 2) for own in combinations(names, size) if own != ("billing", "sales")] * 20
    words = (" ".join(word for name in own for word in rng.sample(TOPICS[name].split(), 3)) for own in seen)
    study.write(["prompt", "label"], zip(words, map("|".join, seen), strict=True))
    asked = f"{TOPICS['sales']} {TOPICS['billing']}"
    assert Policy.from_pretrained(study.train(steps=100)).choose([asked]) == ["billing, sales"]


def test_only_a_menu_of_sets_is_taken_for_one():
    assert label_sets(["none", "a", "ab", "a+ab"]) == {"none": (), "a": (0,), "ab": (1,), "a+ab": (0, 1)}
    assert label_sets(["none", "a", "b", "a b", "c"]) is None and label_sets(["a", "b"]) is None


def test_it_learns_from_a_log(study):
    rng, names, rows = random.Random(0), list(TOPICS)[:3], []
    for text, label in requests(60):
        (entry,) = rng.choices(range(3), odds := [0.5, 0.3, 0.2])
        rows.append([text, names[entry], 100 * (names[entry] == label), odds[entry]])
    study.write(["prompt", "candidate", "reward", "p"], rows)
    study.task["columns"] = {"candidate": "candidate", "reward": "reward", "propensity": "p"}
    assert_served_as_tested(study, folder := study.train(steps=60))
    assert accuracy(folder) > 0.8


def test_rows_offer_some_entries_in_any_order_and_a_template_words_them(study):
    rng, lines = random.Random(0), []
    for number, (text, label) in enumerate(requests(30)):
        menu = rng.sample([label, rng.choice([name for name in TOPICS if name != label]), f"rare{number}"], 3)
        lines.append(
            json.dumps({"prompt": text, "candidates": menu, "rewards": [int(m == label) for m in menu]})
        )
    Path("data.jsonl").write_text("\n".join(lines))
    Path("words.j2").write_text("about {{ prompt }}")
    study.task |= {"path": "data.jsonl", "template": "words.j2", "system": "Route."}
    with pytest.warns(UserWarning, match="cannot score 'rare"):
        assert_served_as_tested(study, study.train(steps=40))
    assert study.rows("heads/a/seed0")[0]["frozen_score"] > 0.9


def test_menus_that_share_no_entries_are_refused(study):
    rows = [[text, f"{name} {text}", reward] for text, _ in requests(10) for reward, name in enumerate("ab")]
    study.write(["prompt", "candidate", "reward"], rows)
    with pytest.raises(UserError, match="share too few"):
        study.train()


def test_arms_seeds_and_cost_weights_share_one_pass(study):
    study.write(
        ["prompt", "small", "large"], [[text, int(label == "login"), 1] for text, label in requests(30)]
    )
    study.task |= {"columns": {"menu": ["small", "large"]}, "costs": {"small": 0, "large": 1}}
    study.task["cost_weight"] = [0.5, 2]
    plan = study.plan(a={"steps": 40, "seeds": [0, 1]}, b={"objective": "sft", "tune_epochs": 1})
    rules = [job.rule for job in plan.jobs.values()]
    assert (rules.count("embed_prompts"), rules.count("train_head")) == (1, 6)
    assert [job.loads_weights for job in plan.jobs.values() if job.rule == "train_head"].count(True) == 2
    studies.run_here(plan, *(folders := [f"results/s/adapters/a-cost{weight}/seed0" for weight in (0.5, 2)]))
    chosen = [Policy.from_pretrained(folder).choose(["password locked", "parcel late"]) for folder in folders]
    assert chosen == [["small", "large"], ["small", "small"]]


def test_a_new_label_embeds_only_its_prompts(study, caplog):
    caplog.set_level(logging.INFO, "fullgroup")
    study.train("first", steps=1)
    study.write(["prompt", "label"], requests(30, topics=4))
    study.train("second", steps=1)
    assert "embedding 90 of 90" in caplog.text and "embedding 30 of 120" in caplog.text


def test_long_prompts_are_cut_as_in_service_and_the_report_counts_them(study):
    study.write(
        ["prompt", "label"],
        [(text + " x" * 99 * (at < 7), own) for at, (text, own) in enumerate(requests(30))],
    )
    studies.run_here(study.plan(a={"steps": 20}), "results/s/tables/task_heads.csv")
    assert Path("results/s/tables/task_heads.csv").read_text().strip().endswith(",64,90,7")
    assert_served_as_tested(study, Path("results/s/adapters/a/seed0"))


def test_tuning_is_kept_only_where_dev_gains(study):
    folder = study.train(**WEAK, tune_epochs=6, tune_learning_rate=3e-3)
    (row,) = study.rows("heads/a/seed0")
    assert row["is_tuned"] and row["frozen_score"] < 0.8 < row["tuned_score"]
    assert_served_as_tested(study, folder)
    original = Path(study.model["source"], "model.safetensors").read_bytes()
    assert (folder / "model.safetensors").read_bytes() != original

    noisy = [(text, label if at % 5 else "login") for at, (text, label) in enumerate(requests(30))]
    study.write(["prompt", "label"], noisy)
    folder = study.train("ruined", steps=40, tune_epochs=1, tune_learning_rate=3)
    (row,) = study.rows("heads/a/seed0", "ruined")
    assert not row["is_tuned"] and row["tuned_score"] < row["frozen_score"]
    assert (folder / "model.safetensors").read_bytes() == original and accuracy(folder) > 0.7


def test_tuning_goes_on_from_its_last_save(study, monkeypatch):
    arm, saves = WEAK | {"tune_epochs": 3, "tune_learning_rate": 3e-3}, []
    whole = study.train("whole", **arm)

    def stop_at_the_sixth(_):
        saves.append(1)
        if len(saves) == 6:
            raise Stopped

    studies.run_here(study.plan(a=arm), "results/s/records/embeddings/m/t.parquet")
    monkeypatch.setattr(SaveClock, "due", lambda _: True)
    monkeypatch.setattr(SaveClock, "saved", stop_at_the_sixth)
    with pytest.raises(Stopped):
        study.train(**arm)
    resumed = study.train(**arm)
    assert len(saves) == len(study.rows("training/tasks/a/seed0")) - 1 == 12
    for name in ("model.safetensors", "head/weights.safetensors"):
        assert (resumed / name).read_bytes() == (whole / name).read_bytes()


def test_an_untrained_head_is_uniform(study):
    (ranking,) = Policy.from_pretrained(study.train(objective="untrained")).rank(["help"])
    np.testing.assert_allclose([entry.probability for entry in ranking], 1 / 3)


@pytest.mark.parametrize("objective", ["fgpo", "grpo"])
def test_scores_only_gives_each_seed_the_choices_of_a_head_that_is_kept(study, objective):
    arm = {"objective": objective, "steps": 2, "batch_size": 4, "seeds": [0, 3]}
    studies.run_here(study.plan(a=arm), *(f"results/s/adapters/a/seed{seed}" for seed in (0, 3)))
    kept = study.rows("choices/tasks/test/a/seed0") + study.rows("choices/tasks/test/a/seed3")
    study.task["scores_only"] = True
    plan = study.plan("many", a=arm)
    studies.run_here(plan, "results/many/tables/task_results.csv")
    columns, scored = ("seed", "question_id", "subset"), study.rows("choices/tasks/test/a/all", "many")
    assert [[row[c] for c in columns] for row in scored] == [[row[c] for c in columns] for row in kept]
    assert [row["subset"] for row in kept if row["seed"]] != [
        row["subset"] for row in kept if not row["seed"]
    ]
    assert [row["seeds"] for row in study.rows("grid/a/all", "many")] == [2] * 12
    assert not {"train_head", "pick_best"} & {job.rule for job in plan.jobs.values()}


def test_a_reward_that_is_drawn_again_counts_as_one_call(study):
    study.task["scores_only"] = True
    plan = study.plan(a={"objective": "k_subset", "k": 2, "steps": 40, "train_questions": 5})
    studies.run_here(plan, "results/s/records/training/tasks/a/all.parquet")
    calls = [row["calls"] for row in study.rows("training/tasks/a/all")]
    assert (calls[0], calls[-1]) == (5 * 2, 5 * len(set(LABELS)))


@pytest.mark.parametrize("arm", [{"tune_epochs": 1}, {"policy": "mean"}, {"batch_size": [4, 8]}])
def test_scores_only_is_for_frozen_heads(study, arm):
    study.task["scores_only"] = True
    with pytest.raises(UserError, match="arms.a: `scores_only` is for"):
        study.plan(a=arm)

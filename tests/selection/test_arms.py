"""Every kind of arm through the real jobs, on the tiny model."""

import contextlib
import copy
from pathlib import Path

import pytest
from safetensors.torch import load_file

import studies
import tiny
import tiny_study
from fullgroup.selection.outcome_table import correct_by_question
from fullgroup.store.records import read_rows

ARMS = {
    "trl": tiny_study.TRL_ARM | {"replies": "bare", "format_steps": 25, "format_learning_rate": 0.02},
    "warm": {"objective": "untrained", "replies": "bare", "format_steps": 40, "format_learning_rate": 0.005},
    "k2": {"objective": "k_subset", "k": 2},
    "sft": {"objective": "sft", "decoding": ["free", "argmax"]},
    "soft": {"objective": "sft", "sft_target": "softmax"},
    "dpo": {"objective": "dpo"},
    "described": {"objective": "untrained", "tool_names": "described", "decoding": ["free"]},
    "one_tool": {"library": "small"},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    # LoRA leaves the output layer alone, so its weights must be large enough to make a reply near certain.
    model = tiny.save(tmp_path_factory.mktemp("sharp"), initializer_range=0.3)
    config = tiny_study.config(model, ["selection"])
    selection = config["selection"]
    selection["arms"] |= copy.deepcopy(ARMS)
    selection["reasoners"]["letters"] = {"model": "tiny", "answer": "letter", "max_tokens": 2, "bases": 8}
    selection |= {"libraries": {"small": ["expert"]}, "shuffled_evidence": True, "shard_size": 5}
    with contextlib.chdir(tmp_path_factory.mktemp("arms")):
        yield studies.plan(config)


def rows(plan, kind, **tags):
    paths = [
        job.outputs[kind]
        for job in plan.jobs.values()
        if kind in job.outputs and tags.items() <= job.tags.items()
    ]
    studies.run_here(plan, *paths)
    return read_rows(paths)


def test_shards_make_up_the_whole_table(study):
    outcomes = rows(study, "outcomes", reasoner="tiny", library="main", evidence="real")
    assert len(outcomes) == (12 + 6 + 8) * 4
    assert {len(row) for row in correct_by_question(outcomes).values()} == {4}
    answers = {row["question_id"]: row["answer"] for row in rows(study, "questions")}
    assert all(row["correct"] == (row["answer"] == answers[row["question_id"]]) for row in outcomes)
    tokens = {(row["question_id"], row["subset"]): row["input_tokens"] for row in outcomes}
    assert all(tokens[name, 0] < tokens[name, 1] < tokens[name, 3] for name in answers)


def test_a_smaller_library_and_shuffled_evidence_agree_where_the_prompts_do(study):
    def answers(**tags):
        found = rows(study, "outcomes", reasoner="tiny", split="test", **tags)
        return {(row["question_id"], row["subset"]): (row["answer"], row["input_tokens"]) for row in found}

    main = answers(library="main", evidence="real")
    assert all(
        answer == main[name, 2 * subset] for (name, subset), answer in answers(library="small").items()
    )
    shuffled = answers(evidence="shuffled")
    assert shuffled.keys() == main.keys()
    assert all(answer == main[key] for key, answer in shuffled.items() if key[1] == 0)


OTHER_ARMS = ["grpo", "trl", "k2", "sft", "soft", "dpo", "one_tool"]


@pytest.mark.parametrize("arm", ["fgpo", *(pytest.param(arm, marks=pytest.mark.slow) for arm in OTHER_ARMS)])
def test_an_arm_trains_and_its_selected_checkpoint_is_tested(study, arm):
    tested = rows(study, "choices", arm=arm, split="test")
    assert [row["step"] for row in rows(study, "training", arm=arm)] == [1, 2, 3, 4]
    checkpoints = rows(study, "checkpoints", arm=arm)
    (selected,) = [row for row in checkpoints if row["selected"]]
    assert selected["dev_score"] == max(row["dev_score"] for row in checkpoints)
    assert {row["step"] for row in tested} == {selected["step"]}
    assert all(sum(row["probabilities"]) == pytest.approx(1) for row in tested)
    first, last = (
        load_file(f"{study.root}/checkpoints/{arm}/seed0/step-{n}/adapter_model.safetensors") for n in (2, 4)
    )
    assert any((first[name] != last[name]).any() for name in first)


@pytest.mark.slow
def test_the_format_warm_up_makes_replies_parse(study):
    untaught = [r for r in rows(study, "choices", arm="described", split="test") if r["decoding"] == "free"]
    assert untaught and not any(row["parsed"] or row["subset"] for row in untaught)
    assert rows(study, "training", arm="trl")[0]["parse_rate"] >= 0.5
    for row in rows(study, "choices", arm="warm", split="test"):
        assert max(row["mass"]) < 0.6


def test_an_untrained_arm_is_the_base_model(study):
    assert rows(study, "training", arm="described") == []
    weights = load_file(Path(study.root, "checkpoints/described/seed0/step-0/adapter_model.safetensors"))
    assert not any(tensor.any() for name, tensor in weights.items() if "lora_B" in name)


@pytest.mark.slow
def test_a_transfer_reasoner_answers_exactly_what_was_chosen(study):
    chosen = {
        (row["question_id"], row["subset"]) for row in rows(study, "choices", split="test", library="main")
    }
    answered = rows(study, "outcomes", reasoner="letters", library="main")
    assert sorted((row["question_id"], row["subset"]) for row in answered) == sorted(chosen)


def test_baselines_read_no_test_outcomes(study):
    (job,) = [
        job for job in study.jobs.values() if job.rule == "choose_baselines" and job.tags["library"] == "main"
    ]
    picks = {row["subset"] for row in rows(study, "choices", baselines=True) if row["arm"] == "best_fixed"}
    seen = read_rows(job.inputs["outcomes"])
    assert {row["split"] for row in seen} == {"train", "dev"}
    right = [sum(row["correct"] for row in seen if row["subset"] == subset) for subset in range(4)]
    assert [right[pick] for pick in picks] == [max(right)]

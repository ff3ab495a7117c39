"""Training, the sweep, `rank_candidates` and `Policy` get their probabilities from the policy alone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from peft import AutoPeftModelForCausalLM

import routing
import studies
import tiny
from fullgroup import FGPOConfig, FGPOTrainer, Policy, rank_candidates
from fullgroup.cli.main import main
from fullgroup.errors import UserError
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.parts import PARTS
from fullgroup.policies.base import MenuPolicy
from fullgroup.policies.policy_file import PolicyFile, PromptFormat
from fullgroup.store.records import read_rows
from plain_scores import one_at_a_time

ROW = routing.rows()[0]


class Trial(MenuPolicy):
    """It all but ignores the model, so its probabilities are known wherever they turn up."""

    description = "the later entry is the likelier."
    decodings = ("argmax",)

    def log_q(self, scores, candidates, temperature):
        return ((1e-6 * scores + torch.arange(len(candidates))) / temperature).log_softmax(-1)

    def export(self, source, saved, folder, *_):
        return f"serve {saved.policy}"


def trial_q(temperature):
    return (torch.arange(len(routing.MENU)) / temperature).softmax(0).tolist()


def by_entry(ranking):
    return [dict(ranking)[entry] for entry in routing.MENU]


def test_a_new_policy_is_a_class_and_a_line(tmp_path, tiny_model, monkeypatch, capsys):
    monkeypatch.setitem(PARTS, "policy.trial", f"{__name__}:Trial")
    args = FGPOConfig(str(tmp_path / "trained"), policy="trial", temperature=2, max_steps=1, logging_steps=1)
    (trainer := FGPOTrainer(str(tiny_model), args, [ROW])).train()
    q = pytest.approx(trial_q(2), abs=1e-4)
    assert trainer.state.log_history[0]["reward"] == pytest.approx(
        np.dot(trial_q(2), ROW["rewards"]), abs=1e-4
    )
    assert by_entry(rank_candidates(args.output_dir, ROW["prompt"], routing.MENU)) == q
    assert by_entry(Policy.from_pretrained(args.output_dir).rank([ROW["prompt"]])[0]) == q
    assert main(["export", args.output_dir, str(tmp_path / "out")]) == 0
    assert "serve trial" in capsys.readouterr().out


def test_a_study_knows_a_policy_by_its_line_alone(tmp_path, tiny_model, monkeypatch):
    """The config's names were fixed at import, so the trial takes one of those."""
    monkeypatch.setitem(PARTS, "policy.constrained", f"{__name__}:Trial")
    folders = {"folders": {"results": str(tmp_path / "results")}}
    with pytest.raises(UserError, match="decoding: unknown decoding 'free'"):
        studies.plan(routing.study(tmp_path, tiny_model, arm={"decoding": ["free"]}) | folders)
    plan = studies.plan(routing.study(tmp_path, tiny_model, arm={"steps": 1, "temperature": 2}) | folders)
    records = [plan.record("choices", "tasks", split, "arm", "seed0") for split in ("dev", "test")]
    studies.run_here(plan, *records, adapter := f"{plan.root}/adapters/arm/seed0")
    q = pytest.approx(trial_q(2), abs=1e-4)
    assert all(row["decoding"] == "argmax" and row["probabilities"] == q for row in read_rows(records))
    assert by_entry(Policy.from_pretrained(adapter).rank(["a"])[0]) == q


def test_planning_reads_every_policy_without_torch():
    code = (
        "import sys; from fullgroup.config.policies import load_policy, part_names; "
        "list(map(load_policy, part_names('policy'))); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("policy", ["mean", "sum"])
def test_a_folder_is_ranked_at_its_saved_temperature_unless_one_is_given(adapter, tmp_path, policy):
    folder = shutil.copytree(adapter, tmp_path / "copy")
    PolicyFile(policy=policy, temperature=8).write(folder)
    model = AutoPeftModelForCausalLM.from_pretrained(folder)
    prompt, menu = Renderer(tiny.tokenizer()).row_menu(ROW)
    scores = torch.stack(
        [one_at_a_time(model, prompt, entry) / (len(entry) if policy == "mean" else 1) for entry in menu]
    )
    saved, given = (pytest.approx((scores / tau).softmax(0).tolist(), abs=1e-4) for tau in (8, 1))
    assert by_entry(rank_candidates(folder, ROW["prompt"], routing.MENU)) == saved
    assert by_entry(Policy.from_pretrained(folder).rank([ROW["prompt"]], routing.MENU)[0]) == saved
    assert by_entry(rank_candidates(folder, ROW["prompt"], routing.MENU, temperature=1)) == given != saved


def test_a_folder_is_ranked_with_its_saved_tools_and_template_arguments(adapter, tmp_path):
    folder = shutil.copytree(adapter, tmp_path / "copy")
    shown = "{{ mood }}{{ enable_thinking }}{{ tools | tojson if tools }}"
    (folder / "chat_template.jinja").write_text(shown + tiny.TEMPLATE)
    tools, arguments = [{"name": "fork"}], {"mood": "table", "enable_thinking": True}
    prompt_format = PromptFormat(tools=tools, chat_template_kwargs=arguments)
    PolicyFile(temperature=8, prompt_format=prompt_format).write(folder)

    def ranked(**given):
        return by_entry(rank_candidates(folder, ROW["prompt"], routing.MENU, **given))

    expected = pytest.approx(
        by_entry(Policy.from_pretrained(folder).rank([ROW["prompt"]], routing.MENU)[0]), abs=1e-6
    )
    assert ranked() == expected
    for given in ({"tools": []}, {"enable_thinking": False}, {"chat_template_kwargs": {"mood": "a"}}):
        assert ranked(**given) != expected


def test_the_policy_file_keeps_its_keys_and_refuses_an_unknown_policy(adapter, tmp_path):
    stored = json.loads(Path(adapter, "fullgroup.json").read_text())
    assert stored.keys() >= {"format", "policy", "temperature", "asking"}
    (later := tmp_path / "fullgroup.json").write_text(json.dumps(stored | {"policy": "later"}))
    with pytest.raises(UserError, match="from a later fullgroup .* got 'later'"):
        PolicyFile.read(later)

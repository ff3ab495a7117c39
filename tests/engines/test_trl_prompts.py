"""TRL's GRPO generates from the tokens that the scorer sees."""

import shutil

import studies
import tiny
import tiny_study
from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.training.run import TrainingRun
from fullgroup.training.trl_arms import grpo_trainer
from fullgroup.training.trl_grpo import Sample


def test_a_rows_template_arguments_and_prefill_reach_generation(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "chat_template.jinja").write_text("{{ greeting }}" + tiny.TEMPLATE)
    raw = tiny_study.config(folder, ["selection"])
    raw["selection"]["arms"] = {"trl": tiny_study.TRL_ARM}
    plan = studies.plan(raw)
    job, arm = (
        plan.job(plan.record("training", "selection", "trl", "seed0")),
        plan.config.selection.arms["trl"],
    )
    studies.run_here(plan, *job.inputs["model"])
    job.inputs = {"model": job.inputs["model"]}
    job = Job(job, NoSettings)
    chat = [{"role": "user", "content": "which"}, {"role": "assistant", "content": "The answer is"}]
    row = {"prompt": chat, "candidates": [" left", " right"], "rewards": [0, 1]}
    run, seen = TrainingRun("trl", 0, arm, job.model, job.workspace, tmp_path / "weights"), set()
    trainer = grpo_trainer(
        run, arm, run.model(), [row | {"chat_template_kwargs": {"greeting": "fork"}}], 1, lambda *_: 0
    )
    trainer.generate_seeded = lambda prompts, _: (
        seen.update(map(tuple, prompts)) or [Sample([5, 2])] * len(prompts)
    )
    trainer.train()
    shown = "fork<|im_start|>user\nwhich<|im_end|>\n<|im_start|>assistant\nThe answer is"
    assert [tiny.tokenizer().decode(ids) for ids in seen] == [shown]

"""Copies a run's selected checkpoint to a folder that loads from anywhere, with what dev sets for it."""

from fullgroup.dining.prompt_format import philosopher_format
from fullgroup.pipeline.job import Job
from fullgroup.policies.adapter_folder import save_adapter
from fullgroup.policies.policy_file import PolicyFile, PromptFormat
from fullgroup.selection import on_dev as selectors
from fullgroup.selection.prompt_format import selector_format
from fullgroup.selection.questions import Question
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.choices import read_step
from fullgroup.tasks import on_dev as tasks
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.prompt_format import task_format, task_reading
from fullgroup.training.settings import ExportSettings


def main(job: Job[ExportSettings]) -> None:
    arm, base = job.settings, job.model
    selected = next(row for row in job.read("checkpoints") if row["selected"])

    def policy_file(prompt_format: PromptFormat) -> PolicyFile:
        asked = prompt_format.with_arguments(base.settings.thinking)
        return PolicyFile(policy=arm.policy, temperature=arm.temperature, prompt_format=asked)

    if arm.prompt:
        saved, questions = policy_file(selector_format(arm)), (Question(**q) for q in job.read("questions"))
        saved, familiarity = selectors.on_dev(saved, SelectorPrompt.of(arm), questions, selected["dev_score"])
        saved.tool_names = arm.tool_names
    elif "menus" in job.inputs:
        menus, rewards = job.input("menus"), job.input("rewards")
        train, dev = (read_menus(menus, split, rewards=rewards) for split in ("train", "dev"))
        choices = read_step(job.input("choices"), selected["step"])
        saved, familiarity = tasks.on_dev(policy_file(task_format(arm, train)), train, dev, choices)
        saved.task = task_reading(menus)
    else:
        saved, familiarity = policy_file(philosopher_format(arm, base)), None
    saved.generates = job.runtime["generates"]
    checkpoint = job.input("weights") / f"step-{selected['step']}"
    save_adapter(checkpoint, base, saved, job.outputs["adapter"], arm.template, familiarity)

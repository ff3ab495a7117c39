"""Copies a run's selected checkpoint to a folder that loads from anywhere."""

from fullgroup.config.policies import load_policy
from fullgroup.pipeline.job import Job
from fullgroup.policies.adapter_folder import save_adapter
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.selection.prompt_format import selector_format
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.prompt_format import task_format
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.settings import ExportSettings


def main(job: Job[ExportSettings]) -> None:
    arm, base = job.settings, job.model
    if arm.prompt:
        prompt_format = selector_format(arm)
    elif "menus" in job.inputs:
        prompt_format = task_format(arm, read_menus(job.input("menus"), "train"))
    else:
        from fullgroup.dining.prompt_format import philosopher_format  # which imports torch

        prompt_format = philosopher_format(arm, base)
    prompt_format = prompt_format.with_arguments(base.settings.thinking)
    saved = PolicyFile(policy=arm.policy, temperature=arm.temperature, prompt_format=prompt_format)
    step = selected_step(job.read("checkpoints"))
    save = load_policy(arm.policy).save or save_adapter
    save(job.input("weights") / f"step-{step}", base, saved, job.outputs["adapter"], arm.template)

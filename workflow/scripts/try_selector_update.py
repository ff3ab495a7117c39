"""For preflight: one update on the longest questions, with made-up rewards that give a gradient."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.questions import Question
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.training.menu_arm import train_arm
from fullgroup.training.run import TrainingRun
from fullgroup.training.settings import TrainSettings


def main(job: Job[TrainSettings]) -> None:
    run, prompt = job.settings, SelectorPrompt.of(job.settings)
    rows = [prompt.row(Question(**row)) for row in job.read("questions") if row["split"] == "train"]
    rows.sort(key=lambda row: -sum(len(message["content"]) for message in row["prompt"]))
    rewards = {"rewards": [index / len(prompt.menu) for index in range(len(prompt.menu))], "unparsed": -1.0}
    batch = [row | rewards for row in rows[: run.arm.batch_size]]
    training = TrainingRun(run.name, run.seed, run.arm, job.model, job.workspace, job.outputs["weights"])
    train_arm(training, run.arm, batch, lambda reply, _: prompt.parse(reply))

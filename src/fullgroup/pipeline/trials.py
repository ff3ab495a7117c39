"""Preflight's stand-ins for jobs whose real inputs take hours to make."""

from collections import defaultdict

from fullgroup.models.engines.base import Request
from fullgroup.models.engines.cached import open_engine
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Case, answer_cases
from fullgroup.selection.reasoner_prompts import reasoner_prompt
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.selection.settings import ReasonerSettings
from fullgroup.training.settings import Run, TrainSettings

# Prompts are ranked by characters, which follow tokens only roughly, so several are tried.
LONGEST = 4


class _Adapted(Run):
    lora_rank: int


def _length(chat: list[dict[str, str]]) -> int:
    return sum(len(message["content"]) for message in chat)


def answer_longest(job: PlannedJob) -> None:
    asking = job.settings_as(ReasonerSettings)
    reasoner = asking.answering
    found: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for row in job.read("evidence"):
        if row["tool"] in asking.tools:
            found[row["suite"], row["question_id"]][row["tool"]] = row["entries"]
    cases: list[Case] = [
        (Question(**row), found[row["suite"], row["question_id"]]) for row in job.read("questions")
    ]
    cases.sort(
        key=lambda case: _length(
            reasoner_prompt(case[0], case[1], reasoner.answer, reasoner.bases, asking.template)
        )
    )
    answer_cases(cases[-LONGEST:], asking, job.model, job.workspace)


def update_selector(job: PlannedJob) -> None:
    """One batch of the longest questions, with made-up rewards that differ, so that there is a gradient."""
    from fullgroup.training.menu_arm import train_arm
    from fullgroup.training.run import TrainingRun

    learning = job.settings_as(TrainSettings)
    prompt = SelectorPrompt.of(learning)
    rows = [prompt.row(Question(**row)) for row in job.read("questions") if row["split"] == "train"]
    rows.sort(key=lambda row: -_length(row["prompt"]))
    rewards = {"rewards": [index / len(prompt.menu) for index in range(len(prompt.menu))], "unparsed": -1.0}
    batch = [row | rewards for row in rows[: learning.arm.batch_size]]
    weights = job.adapters(learning.name, learning.seed)
    run = TrainingRun(learning.name, learning.seed, learning.arm, job.model, job.workspace, weights)
    train_arm(run, learning.arm, batch, lambda reply, _: prompt.parse(reply))


def generate_with_adapter(job: PlannedJob) -> None:
    run = job.settings_as(_Adapted)
    adapter = job.adapters(run.name, run.seed) / "step-1"
    with open_engine(job.model, job.workspace, run.lora_rank) as engine:
        engine.generate([Request("Say a word.", 4)], adapter)  # a task's model may have no chat template

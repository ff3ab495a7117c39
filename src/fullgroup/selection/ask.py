"""Answers new questions with a finished study's selector, tools and reasoner."""

from collections.abc import Mapping, Sequence
from typing import Any

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import answer_cases
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.selection.settings import ReasonerSettings
from fullgroup.selection.subsets import members
from fullgroup.selection.tools.run import consult_tool
from fullgroup.training.checkpoints import selected_step
from fullgroup.training.settings import PromptSettings
from fullgroup.training.sweep import scored_choices


def ask(
    questions: Sequence[Question], selector: PlannedJob, tools: Mapping[str, PlannedJob], reasoner: PlannedJob
) -> list[dict[str, Any]]:
    """The questions share one wording and family. `tools` is in library order."""
    run = selector.settings_as(PromptSettings)
    prompt, step = SelectorPrompt.of(run), selected_step(selector.read("checkpoints"))
    rows = [prompt.row(question) for question in questions]
    choices = scored_choices(selector, [step], rows)

    evidence: list[dict[str, list[str]]] = [{} for _ in questions]
    for name, job in tools.items():
        asking = [
            index for index, choice in enumerate(choices) if name in members(choice["subset"], list(tools))
        ]
        if sequences := [sequence for index in asking for sequence in questions[index].subjects]:
            entries = iter(consult_tool(job, questions[0].family, questions[0].text, sequences))
            for index in asking:
                evidence[index][name] = [next(entries) for _ in questions[index].subjects]

    answering = reasoner.settings_as(ReasonerSettings).answering
    answers = answer_cases(reasoner, answering, list(zip(questions, evidence, strict=True)))
    return [
        {
            "id": question.question_id,
            "family": question.family,
            "arm": run.name,
            "seed": run.seed,
            "step": step,
            "tools": list(found),
            **dict.fromkeys(["tools_probability", "probability"], choice["probabilities"][choice["subset"]]),
            "evidence": found,
            "answer_index": answer.option,
            "answer": answer.text if answer.option is None else question.options[answer.option],
            "answer_probability": answer.probability,
        }
        for question, choice, found, answer in zip(questions, choices, evidence, answers, strict=True)
    ]

"""For preflight: a reasoner answers its longest prompts, with every tool's evidence."""

from collections import defaultdict

from fullgroup.pipeline.job import Job
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Case, answer_cases
from fullgroup.selection.reasoner_prompts import reasoner_prompt
from fullgroup.selection.settings import ReasonerSettings

# Prompts are ranked by characters, which follow tokens only roughly, so several are tried.
LONGEST = 4


def main(job: Job[ReasonerSettings]) -> None:
    settings, reasoner = job.settings, job.settings.answering
    found: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
    for row in job.read("evidence"):
        if row["tool"] in settings.tools:
            found[row["suite"], row["question_id"]][row["tool"]] = row["entries"]

    def length(case: Case) -> int:
        chat = reasoner_prompt(case[0], case[1], reasoner.answer, reasoner.bases, settings.template)
        return sum(len(message["content"]) for message in chat)

    cases = [(Question(**row), found[row["suite"], row["question_id"]]) for row in job.read("questions")]
    answer_cases(sorted(cases, key=length)[-LONGEST:], settings, job.model, job.workspace)

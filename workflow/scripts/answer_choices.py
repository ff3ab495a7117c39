"""A transfer reasoner answers with only the subsets that some method chose."""

from collections import defaultdict

from fullgroup.pipeline.job import Job
from fullgroup.selection.outcomes import answer_and_grade, entries_in_split
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import OutcomeSettings


def main(job: Job[OutcomeSettings]) -> None:
    settings = job.settings
    questions = [Question(**row) for row in job.read("questions") if row["split"] == settings.split]
    entries = entries_in_split(job.read("evidence"), settings.split)
    chosen = defaultdict(set)
    for row in job.read("choices"):
        chosen[row["suite"], row["question_id"]].add(row["subset"])
    wanted = [(one, subset) for one in questions for subset in sorted(chosen[one.suite, one.question_id])]
    job.write("outcomes", answer_and_grade(wanted, entries, settings, job.model, job.workspace))

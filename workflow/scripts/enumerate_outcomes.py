"""A reasoner answers a shard of questions with every subset of tools."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.outcomes import answer_and_grade, entries_in_split, shuffle_evidence
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.selection.subsets import all_subsets


def main(job: Job[OutcomeSettings]) -> None:
    settings = job.settings
    questions = [Question(**row) for row in job.read("questions") if row["split"] == settings.split]
    entries = entries_in_split(job.read("evidence"), settings.split)
    if settings.evidence == "shuffled":
        entries = shuffle_evidence(questions, entries)
    shard = questions[settings.start : settings.stop]
    wanted = [(question, subset) for question in shard for subset in all_subsets(settings.tools)]
    job.write("outcomes", answer_and_grade(wanted, entries, settings, job.model, job.workspace))

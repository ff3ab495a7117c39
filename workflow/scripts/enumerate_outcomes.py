"""A reasoner answers a shard of questions with every subset of tools."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.outcomes import answer_and_grade, entries_in_split, shuffle_evidence
from fullgroup.selection.questions import Question
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.subsets import SubsetMenu


def main(job: Job[OutcomeSettings]) -> None:
    settings = job.settings
    questions = [Question(**row) for row in job.read("questions") if row["split"] == settings.split]
    entries = entries_in_split(job.read("evidence"), settings.split)
    if settings.evidence == "shuffled":
        entries = shuffle_evidence(questions, entries)
    shard = questions[settings.start : settings.stop]
    menu = SubsetMenu(len(settings.tools), settings.most_tools)
    # The baseline `all_tools` needs an outcome, which the ceilings must not count as the menu's.
    beyond = [menu.whole] if menu.most and (settings.split, settings.evidence) == ("test", "real") else []
    wanted = [(question, subset) for question in shard for subset in [*menu.subsets, *beyond]]
    rows = answer_and_grade(wanted, entries, settings, job.model, job.workspace)
    job.write("outcomes", (row | {"evidence": "whole"} if row["subset"] in beyond else row for row in rows))

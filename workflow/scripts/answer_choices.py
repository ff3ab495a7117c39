"""A reasoner answers with the subsets that some method chose."""

from fullgroup.pipeline.planned import PlannedJob
from fullgroup.selection.outcomes import answer_choices


def main(job: PlannedJob) -> None:
    answer_choices(job)

"""A reasoner answers with the subsets that some method chose."""

from fullgroup.selection.outcomes import answer_choices
from fullgroup.store.job import Job


def main(job: Job) -> None:
    answer_choices(job)

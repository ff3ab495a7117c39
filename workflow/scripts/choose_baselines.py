"""The subsets that the fixed and random baselines choose on test."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.baseline_settings import SubsetBaselines
from fullgroup.selection.baselines import baseline_choices


def main(job: Job[SubsetBaselines]) -> None:
    test = [row for row in job.read("questions") if row["split"] == "test"]
    job.write("choices", baseline_choices(test, job.read("outcomes"), job.settings))

"""Says which test questions of a file share a value of `group_by`."""

from fullgroup.pipeline.job import Job
from fullgroup.selection.suites.question_file import read_questions
from fullgroup.selection.suites.settings import FileSuiteSettings
from fullgroup.store.data_files import placed_files
from fullgroup.tasks.splits import cluster_rows


def main(job: Job[FileSuiteSettings]) -> None:
    suite = job.settings
    listed = read_questions(placed_files(suite.source, job.inputs), suite.file, suite.suite, suite.is_numeric)
    tested = {row["question_id"] for row in job.read("questions") if row["split"] == "test"}
    job.write("clusters", cluster_rows(suite.suite, (one for one in listed if one.id in tested)))

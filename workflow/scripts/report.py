"""Builds the report from the tables and figures."""

from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.report.build import report_page
from fullgroup.analysis.settings import ReportSettings
from fullgroup.pipeline.job import Job
from fullgroup.policies.policy_file import best_results
from fullgroup.store.atomic import write_text
from fullgroup.store.records import read_provenance


def main(job: Job[ReportSettings]) -> None:
    inputs = job.inputs | job.runtime.get("packed", {})
    paths = {path.stem: path for path in inputs.pop("tables")}
    own = {name: paths.pop(name).read_bytes().decode() for name in job.settings.abouts or ()}
    tables = {name: read_csv(path) for name, path in paths.items()}
    figures = {path.stem: path for path in inputs.pop("figures")}
    best = {path.name: best_results(path) for path in inputs.pop("best")}
    headers = [read_provenance(path) for records in inputs.values() for path in records]
    write_text(job.outputs["html"], report_page(job.settings, tables, figures, headers, best, own))

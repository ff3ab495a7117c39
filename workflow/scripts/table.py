"""Builds one table from the study's records, or from those of a pack."""

from fullgroup.analysis import formats
from fullgroup.analysis.catalog import TABLES
from fullgroup.analysis.settings import TableSettings
from fullgroup.analysis.tables import table_rows
from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import write_text


def main(job: Job[TableSettings]) -> None:
    records = {kind: list(map(str, paths)) for kind, paths in job.inputs.items()}
    rows = table_rows(job.settings, records | job.runtime.get("packed", {}))
    columns, confidence = TABLES[job.settings.name].columns, job.settings.stats.confidence
    write_text(job.outputs["md"], formats.markdown(columns, rows, confidence))
    write_text(job.outputs["tex"], formats.latex(columns, rows, confidence))
    write_text(job.outputs["csv"], formats.csv_text(columns, rows))

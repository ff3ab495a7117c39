"""Builds one table from the study's records, or from those of a pack."""

from fullgroup.analysis import formats
from fullgroup.analysis.catalog import TABLES
from fullgroup.analysis.own_tables import read_own_csv
from fullgroup.analysis.settings import TableSettings
from fullgroup.analysis.tables import own_table, table_rows
from fullgroup.pipeline.job import Job
from fullgroup.store.atomic import write_text


def main(job: Job[TableSettings]) -> None:
    records = {kind: list(map(str, paths)) for kind, paths in job.inputs.items()}
    records |= job.runtime.get("packed", {})
    columns: formats.Columns
    if job.settings.own:
        columns, rows = read_own_csv(text := own_table(job.settings, records))
    else:
        columns, rows = TABLES[job.settings.name].columns, table_rows(job.settings, records)
        text = formats.csv_text(columns, rows)
    confidence = job.settings.stats.confidence
    write_text(job.outputs["md"], formats.markdown(columns, rows, confidence))
    write_text(job.outputs["tex"], formats.latex(columns, rows, confidence))
    write_text(job.outputs["csv"], text)

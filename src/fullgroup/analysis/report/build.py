"""Fills the templates of `report.html`."""

import base64
import re
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
import yaml
from markupsafe import Markup, escape
from PIL import Image

from fullgroup.analysis import formats
from fullgroup.analysis.catalog import FIGURES, KEY_FIELD, SECTIONS, TABLES
from fullgroup.analysis.own_tables import read_own_csv
from fullgroup.analysis.report import provenance
from fullgroup.analysis.report.findings import Tables, findings, headlines
from fullgroup.analysis.report.warnings import warnings
from fullgroup.analysis.settings import ReportSettings
from fullgroup.analysis.sources import templates
from fullgroup.config.load import validate
from fullgroup.errors import UserError
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row

MOST_ROWS = 300
# A longer table starts folded, as does one that a figure shows.
_OPEN_ROWS = 16
_MAIN = ("selection_accuracy", "dining_results", "task_results")


class Picture(NamedTuple):
    title: str
    data: str
    key: str


class Block(NamedTuple):
    """One table on the page, with its figures."""

    name: str
    section: str
    title: str
    about: str
    columns: list[formats.Shown]
    shared: str
    rows: int
    shown: int
    figures: list[Picture]
    is_open: bool


def report_page(
    settings: ReportSettings,
    tables: Tables,
    figures: dict[str, Path],
    headers: list[Row],
    best: dict[str, Row],
    own: dict[str, str],
) -> str:
    """`headers` is the provenance of the records that models made. `best` has each task's `results.json`.

    `own` has the user's tables as CSV.
    """
    if digest(templates()) != settings.templates:
        raise UserError("the report's templates changed after the run was planned; start snakemake again")
    config = validate(settings.config)
    blocks = [_block(name, rows, figures, config.stats.confidence) for name, rows in tables.items()]
    pages = jinja2.Environment(
        loader=jinja2.DictLoader(templates()),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters |= {"names": _names_as_code, "number": formats.number}
    return pages.get_template("report.html").render(
        config=config,
        config_text=yaml.safe_dump(settings.config, allow_unicode=True),
        sections={key: title for key, title in SECTIONS.items() if any(b.section == key for b in blocks)},
        headlines=headlines(tables, config),
        findings=findings(tables, config),
        warnings=warnings(tables, config, headers),
        blocks=blocks,
        own_blocks=[_own_block(name, text, settings, config.stats.confidence) for name, text in own.items()],
        best=best,
        turns=tables.get("dining_episode", []),
        arms=provenance.arms(config),
        models=provenance.models(config, headers),
        version=version("fullgroup"),
        records=settings.records,
        fingerprint=settings.study_fingerprint,
    )


def _names_as_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _key(figure: Path) -> str:
    with Image.open(figure) as image:
        return str(image.info.get(KEY_FIELD, ""))


def _own_block(name: str, text: str, settings: ReportSettings, confidence: float) -> Block:
    (columns, rows), about = read_own_csv(text), (settings.abouts or {})[name]
    shown, counts = (
        formats.shown(columns, rows[:MOST_ROWS], confidence),
        (len(rows), min(len(rows), MOST_ROWS)),
    )
    return Block(name, "", name, about, shown, "", *counts, [], is_open=True)


def _block(name: str, rows: list[Row], figures: dict[str, Path], confidence: float) -> Block:
    table = TABLES[name]
    columns, shared = formats.without_constants(formats.shown(table.columns, rows[:MOST_ROWS], confidence))
    pictures = [
        Picture(FIGURES[figure].title, base64.b64encode(path.read_bytes()).decode(), _key(path))
        for figure, path in figures.items()
        if FIGURES[figure].table == name
    ]
    is_open = name in _MAIN or (not pictures and len(rows) <= _OPEN_ROWS)
    counts = len(rows), min(len(rows), MOST_ROWS)
    return Block(name, table.section, table.title, table.about, columns, shared, *counts, pictures, is_open)

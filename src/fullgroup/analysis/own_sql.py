"""A user's query: its text, and the records and views that it names."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fullgroup.analysis.sources import bare_sql
from fullgroup.config.tables import OwnTable
from fullgroup.errors import UserError
from fullgroup.locations import locate

VIEWS = {"selection_scores": "selection", "task_scores": "tasks", "dining_scores": "dining"}
"""The files of `sql/shared/` that a user may name, each with the section that it is of."""
NOT_OFFERED = ("embeddings", "episode_rewards")
"""Kinds of record that only fullgroup's own code can make sense of."""


@dataclass(frozen=True)
class OwnQuery:
    sql: str
    """Without comments."""
    about: str
    """The comment that it starts with."""
    kinds: list[str]
    view: str | None
    macros: list[str]
    columns: set[str]

    @property
    def shared(self) -> list[str]:
        return [*filter(None, [self.view]), *self.macros]

    @property
    def text(self) -> str:
        """All that counts of it."""
        return f"-- {self.about}\n" * bool(self.about) + self.sql


def read_query(table: OwnTable) -> OwnQuery:
    from fullgroup.readers.text import read_text
    from fullgroup.store.schemas import KINDS

    if table.file is not None and not locate(table.file).is_file():
        raise UserError(f"there is no file {locate(table.file).absolute()}")
    text = str(table.sql) if table.file is None else read_text(locate(table.file))
    nodes = list(_nodes(_parse(text)))
    own = {entry["key"].lower() for node in nodes if "cte_map" in node for entry in node["cte_map"]["map"]}
    named = {node["table_name"].lower() for node in nodes if node.get("type") == "BASE_TABLE"}
    averaged = re.findall(r"\bintervals ?\( ?['\"]?(\w+)", bare_sql(text).lower())
    named.update(averaged)
    named -= own - KINDS.keys() - VIEWS.keys()
    offered = [*VIEWS, *sorted(KINDS.keys() - {*NOT_OFFERED})]
    if unknown := sorted(named - {*offered}):
        raise UserError(f"there is no table {unknown[0]!r} to read; choose from {', '.join(offered)}")
    if len(views := sorted(named & VIEWS.keys())) > 1:
        raise UserError(f"{' and '.join(views)} are of different sections; give each a table of its own")
    comment = re.match(r"(?:\s*--[^\n]*)*", text)
    about = " ".join(re.sub(r"(?m)^\s*--", "", comment[0] if comment else "").split())
    macros = ["intervals"] * bool(averaged)
    columns = {node["column_names"][-1].lower() for node in nodes if node.get("class") == "COLUMN_REF"}
    kinds, view = sorted(named & KINDS.keys()), next(iter(views), None)
    return OwnQuery(bare_sql(text), about, kinds, view, macros, columns)


def _parse(text: str) -> Any:
    import duckdb

    with duckdb.connect() as database:
        quoted = text.replace("'", "''")  # handing DuckDB Python objects would make it import pandas
        ((tree,),) = database.execute(f"SELECT json_serialize_sql('{quoted}')").fetchall()
    found = json.loads(tree)
    if found.get("error_type") == "parser":
        line = text.count("\n", 0, int(found.get("position", len(text.rstrip())))) + 1
        raise UserError(f"line {line}: {found['error_message']}")
    if found["error"] or len(found["statements"]) != 1:
        raise UserError("it must be one SELECT, with WITH for its steps. A PIVOT needs its `IN (...)` list")
    return found["statements"]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(child)

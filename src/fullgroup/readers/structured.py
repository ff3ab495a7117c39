"""JSON Lines, JSON, YAML and Parquet: formats whose rows name their own cells."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from fullgroup.errors import UserError, suggest
from fullgroup.readers.parsed import Parsed, column_key
from fullgroup.readers.text import place

SPACE = re.compile(r"\s*")
LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")
YAML_SUFFIXES = (".yaml", ".yml")
YAML_LINE = re.compile(r"%|---|\.\.\.|-(\s|$)|[][{}]|[^,;|\t]+:(\s|$)")


def is_json(text: str, suffix: str) -> bool:
    """The content decides, and the name only where the content fits two formats."""
    if suffix in (".json", ".jsonl", ".ndjson") and re.search(r"(?m)^ *[\[{]", text[:4096]):
        return True
    return bool(
        re.match(r'\s*\{"' if suffix in YAML_SUFFIXES else r"""\s*(\[\s*)?\{\s*["']|\s*\[\s*\]""", text)
    )


def is_yaml(text: str, suffix: str) -> bool:
    """A title such as `Exported: today` looks like YAML too, but the header below it does not."""
    first = re.search(r"(?m)^ *([^#\s].*)", text)
    unindented = () if suffix in YAML_SUFFIXES else re.finditer(r"(?m)^([^#\s].*)", text)
    return bool(first and YAML_LINE.match(first[1]) and all(YAML_LINE.match(line[1]) for line in unindented))


def parse_json(text: str, path: Path, key: str | None = None, header: list[str] | None = None) -> Parsed:
    """One object after another, or one list of them. With a `header`, a row may be a list."""
    values, unit = list(_json_values(text, path)), "line"
    whole = values[0][1] if len(values) == 1 else None
    if key is not None:
        lists = (
            [name for name, rows in whole.items() if isinstance(rows, list)]
            if isinstance(whole, dict)
            else []
        )
        if key not in lists:
            raise UserError(
                f"{path}: there is no list of rows under the `key` {key!r}; {suggest(key, lists)}"
            )
        whole = values[0][1][key]
    if (rows := _wrapped_rows(whole)) is not None:
        values, unit = list(enumerate(rows, 1)), "row"
    for index, (line, row) in enumerate(values if header else ()):
        if header and isinstance(row, list):
            if len(row) != len(header):
                raise UserError(f"{path}, {unit} {line}: {len(row)} values, and `header` names {len(header)}")
            values[index] = line, dict(zip(header, row, strict=True))
    return _collect(values, path, unit)


def parse_yaml(text: str, path: Path) -> Parsed:
    """A list of rows, one key that holds such a list, or a row in each document."""
    try:
        nodes = [node for node in yaml.compose_all(text, yaml.SafeLoader) if not node.tag.endswith(":null")]
        if len(nodes) == 1 and isinstance(nodes[0], yaml.MappingNode) and len(nodes[0].value) == 1:
            nodes = [nodes[0].value[0][1]]
        rows = [row for node in nodes for row in (node.value if node.tag.endswith(":seq") else [node])]
        return _collect(((row.start_mark.line + 1, _yaml_value(row, path)) for row in rows), path, "line")
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{place(path, line)}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def parse_parquet(data: bytes, path: Path) -> Parsed:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path}: the Parquet file is damaged or cut short ({error})") from None
    return Parsed(table.column_names, list(enumerate(table.to_pylist(maps_as_pydicts="lossy"), 1)), "row")


def _wrapped_rows(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and len(value) == 1:
        [inner] = value.values()
        return inner if isinstance(inner, list) and all(isinstance(row, dict) for row in inner) else None
    return value if isinstance(value, list) else None


def _json_values(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        names = [name for name, _ in pairs]
        if len(set(names)) < len(names):
            raise UserError(f"{place(path, line)}: the key {max(names, key=names.count)!r} is given twice")
        return dict(pairs)

    decoder = json.JSONDecoder(object_pairs_hook=distinct)
    line, start, end = 1, 0, 0
    while (position := SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", start, position)
        start = position
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            row = f", in the row that starts on line {line}" if error.lineno != line else ""
            raise UserError(f"{place(path, error.lineno)}: not valid JSON: {error.msg}{row}") from None
        if LONE_SURROGATE.search(json.dumps(value, ensure_ascii=False)):
            raise UserError(
                f"{place(path, line)}: a text has half of a \\ud... pair, as when an emoji is cut"
            )
        yield line, value


def _yaml_value(node: yaml.Node, path: Path, settings: bool = False) -> Any:
    """Scalars stay as typed, since YAML would make `no` false and `010` eight.

    A mapping under a key holds `settings`, such as a tool's schema, whose numbers and truth values count.
    """
    if isinstance(node, yaml.SequenceNode):
        return [_yaml_value(item, path, settings) for item in node.value]
    if settings and node.tag.endswith((":bool", ":int", ":float")):
        return yaml.safe_load(node.value)
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, item in node.value:
        is_merge = key.tag.endswith(":merge")
        value = _yaml_value(item, path, settings or (isinstance(item, yaml.MappingNode) and not is_merge))
        if is_merge and isinstance(value, dict):
            merged = value | merged
        elif not isinstance(key, yaml.ScalarNode) or is_merge:
            raise UserError(f"{place(path, key.start_mark.line + 1)}: expected a name before the colon")
        elif key.value in own:
            raise UserError(f"{place(path, key.start_mark.line + 1)}: the key {key.value!r} is given twice")
        else:
            own[key.value] = value
    return merged | own


def _collect(values: Iterable[tuple[int, Any]], path: Path, unit: str) -> Parsed:
    """Spellings of a name are one column, unless some row has two of them."""
    rows = list(values)
    apart: set[str] = set()
    for line, row in rows:
        if not isinstance(row, dict):
            raise UserError(f"{path}, {unit} {line}: expected a row of names and values, got {row!r:.60}")
        apart.update(key for key, count in Counter(map(column_key, row)).items() if count > 1)
    first: dict[str, str] = {}
    names = {
        name: name if (key := column_key(name)) in apart else first.setdefault(key, name)
        for _, row in rows
        for name in row
    }
    renamed = [(line, {names[name]: cell for name, cell in row.items()}) for line, row in rows]
    return Parsed(list(dict.fromkeys(names.values())), renamed, unit)

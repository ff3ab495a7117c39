"""The data files that a user's code names, so that an edit of one re-runs what read it."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from fullgroup.store.fingerprint import file_digest
from fullgroup.store.versions.syntax import last_name, parse
from fullgroup.store.versions.users import PathValues, is_installed, own_modules

_WRITES = re.compile(
    r"write\w*|dump|save\w*|to_(csv|json|parquet|pickle)|touch|commit|basicConfig|FileHandler"
)
_WRITE_MODE = re.compile(r"([wax]|r\+)[bt+]*")


def named_data(function: str, settings: dict[str, Any]) -> list[str]:
    """The digests of the files that the function's modules, or its settings, give by a constant path.

    Code that writes files has none, since it may name its own log or cache.
    """
    paths = list(_texts(settings))
    for path, module in own_modules([function.partition(":")[0]]).items():
        if is_installed(path):
            continue
        nodes = list(ast.walk(parse(path, module.source)))
        if any(isinstance(node, ast.Call) and _writes(node) for node in nodes):
            return []
        values = PathValues(path, nodes, module.name.rpartition(".")[0])
        for node in nodes:
            is_joined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)
            if isinstance(node, ast.expr) and (is_joined or isinstance(node, ast.Constant | ast.Call)):
                with suppress(Exception):  # most expressions are no path
                    paths += _texts(values.evaluate(node))
    # Unlike Path.is_file, this takes any text, however long.
    files = {Path(path).resolve() for path in filter(os.path.isfile, paths) if not path.endswith(".py")}
    return sorted(map(file_digest, files))


def _writes(call: ast.Call) -> bool:
    given = [getattr(one, "value", None) for one in [*call.args, *(key.value for key in call.keywords)]]
    has_mode = any(isinstance(one, str) and _WRITE_MODE.fullmatch(one) for one in given)
    return bool(_WRITES.fullmatch(last_name(call))) or (last_name(call) == "open" and has_mode)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, list | dict):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _texts(one)

"""A hash of fullgroup's own code: whole modules along the imports, without comments or messages."""

import ast
import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from fullgroup.errors import UserError
from fullgroup.locations import PACKAGE
from fullgroup.store.atomic import write_text
from fullgroup.store.fingerprint import digest
from fullgroup.store.versions import syntax
from fullgroup.store.versions.syntax import Import, imported, last_name, lineage, parse, shape

# These decide what runs. Whatever of that shapes a result reaches a job as a setting, an input or a part.
_PLANNING = ("fullgroup.pipeline", "fullgroup.parts", "fullgroup.store.versions")
_MESSAGES = {"debug", "info", "warning", "warn", "error", "exception", "add_note", "progress_bar"}

Summary = tuple[str, list[str]]
"""A file's hash, and the dotted paths in fullgroup that it imports."""


def code_hash(modules: Iterable[str] = (), script: Path | None = None) -> str:
    """Of these modules and this script, with all that they import."""
    own, pending = _summary(script, "") if script else ("", [])
    pending, hashes = [*pending, *modules], {}
    while pending:
        if not f"{(path := pending.pop())}.".startswith(tuple(f"{name}." for name in _PLANNING)):
            for name in lineage(path):
                if name not in hashes and (summary := _module(name)):
                    hashes[name], imports = summary
                    pending += imports
    return digest([own, hashes])


@cache
def _module(name: str) -> Summary | None:
    """Read once: a process runs the code that it started with."""
    stem = PACKAGE.joinpath(*name.split(".")[1:])
    if (path := stem / "__init__.py").is_file():
        return _summary(path, name)
    return _summary(path, name.rpartition(".")[0]) if (path := stem.with_suffix(".py")).is_file() else None


def _summary(path: Path, package: str) -> Summary:
    """Kept beside the bytecode, where that can be written: each job would spend a second on parsing."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    memo = path.parent / "__pycache__" / f"{path.stem}.hash.json"
    state = hashlib.sha256(_own_source() + package.encode() + source).hexdigest()
    with suppress(OSError, ValueError, KeyError):
        return json.loads(memo.read_bytes())[state]
    tree = _WhatRuns().visit(parse(path, source))
    nodes = (node for node in ast.walk(tree) if isinstance(node, Import))
    loaded = {loaded for node in nodes for *_, loaded in imported(node, package)}
    summary = digest(shape(tree)), sorted(name for name in loaded if name.partition(".")[0] == "fullgroup")
    with suppress(OSError, UserError):
        write_text(memo, json.dumps({state: summary}))
    return summary


@cache
def _own_source() -> bytes:
    return Path(__file__).read_bytes() + Path(syntax.__file__).read_bytes()


class _WhatRuns(ast.NodeTransformer):
    """Leaves out what is for type checkers alone, and the text in errors, log lines and progress bars."""

    def visit_If(self, node: ast.If) -> object:
        if last_name(node.test) == "TYPE_CHECKING":
            node.body = []
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> object:
        return _WithoutText().visit(node)

    def visit_Call(self, node: ast.Call) -> object:
        is_message = last_name(node) in _MESSAGES or last_name(node).endswith("Error")
        return _WithoutText().visit(node) if is_message else self.generic_visit(node)


class _WithoutText(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> object:
        return ast.Constant("") if isinstance(node.value, str) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> object:
        return ast.Constant("")

"""A user's own modules, each counted whole, with all of the user's that it may import."""

import ast
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from fullgroup.errors import UserError
from fullgroup.store.versions.syntax import Import, imported, last_name, lineage, parse, shape

_PATH_CALLS = re.compile(
    r"Path|abs(olute|path)|as_posix|(get)?cwd|dirname|expanduser|fspath|get(env)?|home|join(path)?"
    r"|(norm|real)path|resolve|str|with_name"
)


@dataclass(frozen=True)
class OwnModule:
    name: str
    source: bytes
    digest: str
    imports: list[str]
    """Dotted paths, of modules or of names in them."""
    taken: list[str]
    """Those of fullgroup."""
    paths: list[Path]
    """Folders that it adds to `sys.path`, and files that it loads by path."""


@cache
def is_installed(path: Path) -> bool:
    libraries = any(part in ("site-packages", "dist-packages") for part in path.parts)
    return libraries or path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


def own_modules(roots: Iterable[str]) -> dict[Path, OwnModule]:
    """Other people's installed libraries are left out: the lock file pins those."""
    wanted = dict.fromkeys(roots)
    for name in wanted:
        if _find(name) is None:
            raise UserError(f"cannot find the module {name!r} in this folder or in the Python environment")
    packages = {name.partition(".")[0] for name in wanted}
    found: dict[Path, OwnModule] = {}
    while True:
        paths = [path for module in found.values() for path in module.paths]
        new = {path: path.stem for path in paths if path.is_file() and path.suffix == ".py"}
        for name in sorted({parent for one in wanted for parent in lineage(one)}):
            if (top := name.partition(".")[0]) != "fullgroup":
                for path in filter(None, [_find(name), *(_source_in(folder, name) for folder in paths)]):
                    if top in packages or not is_installed(path.resolve()):
                        new.setdefault(path.resolve(), name)
        if new.keys() <= found.keys():
            return found
        found |= {path: _read(name, path) for path, name in new.items() if path not in found}
        wanted |= dict.fromkeys(name for module in found.values() for name in module.imports)


def _find(name: str) -> Path | None:
    """Found without importing it or its parents. An editable install may have a finder of its own."""
    for folder in [Path.cwd(), *map(Path, sys.path)]:
        if path := _source_in(folder, name):
            return path
    top = name.partition(".")[0]
    for finder in sys.meta_path[sys.meta_path.index(PathFinder) + 1 :]:
        if (spec := finder.find_spec(top, None)) and spec.origin and spec.origin.endswith(".py"):
            return _source_in(Path(spec.origin).parents[bool(spec.submodule_search_locations)], name)
    return None


def _source_in(folder: Path, module: str) -> Path | None:
    stem = folder.joinpath(*module.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _read(name: str, path: Path) -> OwnModule:
    tree = parse(path, source := path.read_bytes())
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    nodes = list(ast.walk(tree))
    names = [one for node in nodes if isinstance(node, Import) for one in imported(node, package)]
    loaded = [loaded for *_, loaded in names] + list(_named_modules(nodes, package))
    if path.name == "__init__.py" and b"__all__" in source:
        texts = [node.value for node in nodes if isinstance(node, ast.Constant)]
        loaded += [f"{name}.{text}" for text in texts if isinstance(text, str) and text.isidentifier()]
    reads_docstrings = b"__doc__" in source or b"getdoc" in source
    digest = hashlib.sha256(ascii(shape(tree, reads_docstrings)).encode()).hexdigest()
    taken = [one.removesuffix(".*") for one in loaded if one.partition(".")[0] == "fullgroup"]
    return OwnModule(
        name, source, digest, loaded, taken, list(_paths(nodes, PathValues(path, nodes, package)))
    )


def _named_modules(nodes: list[ast.AST], package: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Call) and last_name(node) in ("import_module", "__import__"):
            given = [getattr(one, "value", None) for one in [*node.args, *(k.value for k in node.keywords)]]
            name, anchor, *_ = *given, None, None
            if isinstance(name, str):
                with suppress(ImportError):
                    yield resolve_name(name, anchor if isinstance(anchor, str) else package)


def _paths(nodes: list[ast.AST], values: "PathValues") -> Iterator[Path]:
    for node in nodes:
        given: list[ast.expr] = []
        if isinstance(node, ast.Call):
            on_path = isinstance(node.func, ast.Attribute) and last_name(node.func.value) == "path"
            adds = on_path and last_name(node) in ("insert", "append", "extend")
            if adds or last_name(node) in ("addsitedir", "spec_from_file_location", "run_path"):
                given = node.args
        elif isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if last_name(target.value if isinstance(target, ast.Subscript) else target) == "path":
                given = [
                    item for part in ast.walk(node.value) if isinstance(part, ast.List) for item in part.elts
                ]
        for part in given:
            with suppress(Exception):  # what cannot be worked out here is caught when it is loaded
                value: Any = values.evaluate(part)
                yield from (Path(one).resolve() for one in (value if isinstance(value, list) else [value]))


class PathValues(dict[str, object]):
    """The names of a module, as far as they are paths made of constants and `__file__`."""

    def __init__(self, path: Path, nodes: list[ast.AST], package: str) -> None:
        super().__init__(__file__=str(path), str=str)
        imports = (one for node in nodes if isinstance(node, Import) for one in imported(node, package))
        self._imports = {name: origin for name, origin, _ in imports}
        self._assigned = {last_name(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        self._assigned |= {
            last_name(n.target): n.value for n in nodes if isinstance(n, ast.AnnAssign) and n.value
        }

    def __missing__(self, name: str) -> object:
        if name in self._assigned:
            self[name] = self.evaluate(self._assigned.pop(name))
            return self[name]
        top, *rest = self._imports[name].split(".")
        value: object = {"os": os, "pathlib": sys.modules["pathlib"]}[top]
        for part in rest:
            value = getattr(value, part)
        return value

    def evaluate(self, node: ast.expr) -> object:
        calls = (last_name(call) for call in ast.walk(node) if isinstance(call, ast.Call))
        if not all(map(_PATH_CALLS.fullmatch, calls)):
            raise LookupError
        return eval(compile(ast.Expression(node), "<path>", "eval"), {"__builtins__": {}}, self)

"""The package's modules: what each defines and imports, and what a name stands for."""

import ast
import builtins
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from fullgroup.errors import UserError

# These carry results but do not shape them. Config defaults reach a job through its settings.
_NEUTRAL = ("config", "store", "errors", "locations", "progress", "bytecode", "pipeline")
_NOT_NEUTRAL = ("fullgroup.pipeline.trials", "fullgroup.pipeline.preflight")

Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom


def parse(path: Path, source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def read_sources(package: Path) -> dict[str, bytes]:
    """By path, from `fullgroup/` on."""
    found = {}
    for folder, below, files in os.walk(package):
        below[:] = sorted(set(below) - {"__pycache__", "shipped"})
        for name in sorted(name for name in files if name.endswith(".py") and name[0] != "."):
            with FileIO(path := f"{folder}/{name}") as file:
                found["fullgroup" + path.removeprefix(str(package))] = file.readall()
    return found


def lineage(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[: n + 1]) for n in range(len(parts))]


def imported(node: Import, package: str) -> Iterator[tuple[str, str, str]]:
    """Each name that is bound, the dotted path that it stands for, and the path that is loaded."""
    for alias in node.names:
        if isinstance(node, ast.Import):
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top, alias.name
        else:
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            path = ".".join(filter(None, [*parents, node.module, alias.name]))
            yield alias.asname or alias.name, path, path


def dotted(node: ast.AST) -> list[str] | None:
    """`a.b.c` as its parts."""
    if isinstance(node, ast.Attribute):
        return (parts := dotted(node.value)) and [*parts, node.attr]
    return [node.id] if isinstance(node, ast.Name) else None


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_prose(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def is_for_typing(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING"


class Module:
    def __init__(self, name: str, path: Path, source: bytes) -> None:
        self.name, self.path, self.source = name, path, source
        self.package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        part = name.partition(".")[2].partition(".")[0]
        self.is_neutral = part in _NEUTRAL and not name.startswith(_NOT_NEUTRAL)

    @cached_property
    def body(self) -> list[ast.stmt]:
        return parse(self.path, self.source).body

    @cached_property
    def imports(self) -> dict[str, str]:
        """Those for type checkers too: a module's `__getattr__` may offer them."""
        nodes = [inner for node in self.body for inner in (node.body if is_for_typing(node) else [node])]  # type: ignore[attr-defined]
        found = (imported(node, self.package) for node in nodes if isinstance(node, Import))
        return {name: path for names in found for name, path, _ in names}

    @cached_property
    def definitions(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = defaultdict(list)
        for node in self.body:
            if isinstance(node, Function | ast.ClassDef):
                found[node.name].append(node)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    for name in ast.walk(target):
                        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                            found[name.id].append(node)
        return dict(found)


class Symbol(NamedTuple):
    path: str
    """The dotted path, after following imports."""
    module: Module | None = None
    """Where it is one of the package's own."""
    name: str = ""
    """Its top-level name there. Empty for the module itself."""

    @property
    def node(self) -> ast.stmt | None:
        """Its one definition."""
        exact = self.module and self.path == f"{self.module.name}.{self.name}"
        nodes = self.module.definitions.get(self.name, []) if self.module and exact else []
        return nodes[0] if len(nodes) == 1 else None


class Modules:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        """From `read_sources`."""
        names = {
            path: path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in sources
        }
        self.named = {name: Module(name, Path(path), sources[path]) for path, name in names.items()}
        self._symbols: dict[str, Symbol] = {}
        self.ancestors = cache(self._ancestors)

    def loaded_by(self, path: str) -> list[Module]:
        return [self.named[name] for name in lineage(path) if name in self.named]

    def resolve(self, path: str) -> Symbol:
        if path not in self._symbols:
            self._symbols[path] = symbol = Symbol(path)
            if found := self.loaded_by(path):
                rest = path.split(".")[found[-1].name.count(".") + 1 :]
                symbol = self.look_up(found[-1], rest) if rest else Symbol(path, found[-1])
            self._symbols[path] = symbol
        return self._symbols[path]

    def look_up(self, module: Module, parts: list[str]) -> Symbol:
        """What `a.b.c` means at the top of a module."""
        name, *rest = parts
        if name not in module.definitions:
            if name in module.imports:
                return self.resolve(".".join([module.imports[name], *rest]))
            if hasattr(builtins, name):
                return Symbol(".".join(parts))
        return Symbol(".".join([module.name, *parts]), module, name)

    def _ancestors(self, symbol: Symbol) -> set[str]:
        """A class and its bases, as far as they are ours or Python's."""
        if isinstance(node := symbol.node, ast.ClassDef) and (module := symbol.module):
            bases = (self.look_up(module, parts) for parts in map(dotted, node.bases) if parts)
            return {symbol.path}.union(*(self.ancestors(base) for base in bases if base != symbol))
        if isinstance(kind := getattr(builtins, symbol.path, None), type):
            return {base.__name__ for base in kind.__mro__}
        is_error = not symbol.module and symbol.path.endswith(("Error", "Exception"))
        return {symbol.path, *(["Exception", "BaseException"] if is_error else [])}

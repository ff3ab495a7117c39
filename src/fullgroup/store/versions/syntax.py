"""What a module's syntax says: its imports, and its shape without comments and layout."""

import ast
from collections.abc import Iterator
from pathlib import Path

from fullgroup.errors import UserError

Import = ast.Import | ast.ImportFrom


def parse(path: Path, source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None


def shape(node: object, keeps_docstrings: bool = False) -> object:
    """Without the empty fields, by which Python versions differ."""
    if isinstance(node, list):
        return [shape(item, keeps_docstrings) for item in node if keeps_docstrings or not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = [(name, shape(value, keeps_docstrings)) for name, value in ast.iter_fields(node)]
        return type(node).__name__, [(name, value) for name, value in fields if value not in ([], "None")]
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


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


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c` and for `a.b.c(...)`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""

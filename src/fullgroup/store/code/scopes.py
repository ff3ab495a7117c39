"""The local names of a function."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from fullgroup.store.code.modules import Function, Import, imported, last_name

Binder = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp | ast.Lambda
_CONTAINERS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
_ITERATORS = ("iter", "map", "filter", "zip", "enumerate", "reversed", "open", "chain", "islice", "groupby")
_LEAVES = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop)


def parameters(node: Function | ast.Lambda) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, [given.vararg, given.kwarg])]


def names_in(node: ast.AST) -> list[str]:
    return [name.id for name in ast.walk(node) if isinstance(name, ast.Name)]


class Scope:
    def __init__(self, node: Function, package: str) -> None:
        self.values: dict[str, list[ast.AST | None]] = defaultdict(list)
        """What each local is bound to. None where it is not a plain assignment."""
        self.imports: dict[str, list[str]] = defaultdict(list)
        self.loads: set[str] = set()
        self.calls: list[ast.Call] = []
        self.shared: set[str] = set()
        self._package = package
        for parameter in parameters(node):
            self.values[parameter.arg].append(parameter)
        self._read(node.body, binds=True)
        for name in self.shared:
            self.values.pop(name, None)

    def _read(self, nodes: Iterable[object], binds: bool) -> None:
        for node in nodes:
            if isinstance(node, ast.Name):
                if isinstance(node.ctx, ast.Load):
                    self.loads.add(node.id)
                elif binds:
                    self.values[node.id].append(None)
            elif isinstance(node, ast.Attribute):
                self._read([node.value], binds)
            elif isinstance(node, ast.AST) and not isinstance(node, _LEAVES):
                self._read_branch(node, binds)

    def _read_branch(self, node: ast.AST, binds: bool) -> None:
        match node:
            case ast.Call():
                self.calls.append(node)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if binds:
                self.values[name].append(value)
                return self._read(filter(None, [value]), binds)
            case ast.comprehension():
                return self._read([node.iter, *node.ifs], binds)
            case ast.Global(names) | ast.Nonlocal(names):
                self.shared.update(names)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) if binds:
                self.values[name].append(None)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if binds:
                    self.values[node.name].append(None)
                binds = False
            case _ if binds and isinstance(node, Import):
                for name, path, _ in imported(node, self._package):
                    self.imports[name].append(path)
        for name in node._fields:
            if part := getattr(node, name, None):
                self._read(part if isinstance(part, list) else [part], binds)
        return None

    def is_own_container(self, name: str) -> bool:
        """Made here, so that nothing else sees it change."""
        return name in self.values and all(isinstance(value, _CONTAINERS) for value in self.values[name])

    def class_of(self, name: str) -> ast.expr | None:
        """A parameter's annotation, or what was called to make a variable."""
        match self.values.get(name):
            case [ast.arg(annotation=kind) | ast.Call(kind)]:
                return kind
        return None

    def is_iterator(self, name: str) -> bool:
        """Reading it uses it up."""
        return any(
            isinstance(value, ast.GeneratorExp)
            or (isinstance(value, ast.Call) and last_name(value) in _ITERATORS)
            or (isinstance(value, ast.arg) and not {"Iterator", "Iterable"}.isdisjoint(names_in(value)))
            for value in self.values.get(name, ())
        )

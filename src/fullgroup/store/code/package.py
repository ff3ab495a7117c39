"""The package's own code that some roots can reach, definition by definition."""

import ast
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from fullgroup.store.code.effects import is_plainly_decorated
from fullgroup.store.code.modules import (
    Function,
    Import,
    Module,
    Modules,
    Symbol,
    dotted,
    imported,
    is_prose,
    last_name,
)
from fullgroup.store.code.scopes import Scope, parameters
from fullgroup.store.code.slicing import ANY_TEXT, Callee, Need, Slice, Slicer


class _Part(NamedTuple):
    module: Module
    name: str
    """A definition, `*` for all public ones, or nothing for what importing the module does."""
    need: Need = Need.VALUE


class Package:
    def __init__(self, modules: Modules, verbatim: bool = False) -> None:
        self.modules, self._verbatim = modules, verbatim
        self._with_messages = None if verbatim else Package(modules, verbatim=True)
        for name in ("scope", "callee", "method", "only_shown", "_function", "_called", "_read"):
            method: Callable[..., object] = getattr(self, name)
            setattr(self, name, cache(method))

    def digests(self, roots: Iterable[Symbol]) -> list[tuple[str, str, str]]:
        """Messages count after all where the code that is reached reads one, and so may store it."""
        roots = list(roots)
        pending = [part for root in roots for part in self._parts(root, Need.VALUE)]
        seen, found = set(pending), set()
        dropped, read = {ANY_TEXT}, set()
        while pending:
            part = pending.pop()
            own, digest, further = self._read(part)
            if own.shape:
                found.add((part.module.name, part.name, digest))
            dropped |= own.dropped
            read |= own.read
            pending += further - seen
            seen |= further
        return self._with_messages.digests(roots) if self._with_messages and dropped & read else sorted(found)

    def _parts(self, symbol: Symbol, need: Need) -> Iterator[_Part]:
        if symbol.module and not symbol.module.is_neutral:
            yield _Part(symbol.module, symbol.name or "*", need)
            yield _Part(symbol.module, "")

    def _read(self, part: _Part) -> tuple[Slice, str, set[_Part]]:
        module = part.module
        if part.name == "*":
            own = self._whole(module)
        elif not part.name:
            own = self._on_import(module)
        elif isinstance(node := self.modules.look_up(module, [part.name]).node, Function):
            own = self.function(Callee(module, node), part.need)
        elif part.need < Need.VALUE and isinstance(node, ast.Assign | ast.AnnAssign):
            slicer = Slicer(self, module, None, self._verbatim)
            own = slicer.found
            own.shape = [slicer.read(node.value, part.need)]
        else:
            own = self._statements(module, module.definitions.get(part.name, []))
        further = {found for symbol, need in own.uses for found in self._parts(symbol, need)}
        loaded = (found for path in own.imports for found in self.modules.loaded_by(path))
        further |= {_Part(found, "") for found in loaded if not found.is_neutral}
        return own, hashlib.sha256(ascii(own.shape).encode()).hexdigest(), further

    def _statements(self, module: Module, nodes: list[ast.stmt]) -> Slice:
        slicer = Slicer(self, module, None, self._verbatim)
        slicer.found.shape = slicer.block(nodes)
        return slicer.found

    def _whole(self, module: Module) -> Slice:
        own = self._statements(module, [node for node in module.body if _is_main_guard(node)])
        names = [name for name in module.definitions if not re.fullmatch("_[^_].*", name)]
        names = [name for name in names if not _is_logger(module.definitions[name][0])]
        names += [name for name in module.imports if module.path.name == "__init__.py"]
        own.uses |= {(self.modules.look_up(module, [name]), Need.VALUE) for name in names}
        return own

    def _on_import(self, module: Module) -> Slice:
        loaded, kept = {module.name}, []
        for node in module.body:
            if isinstance(node, Import) and node.names[0].name != "*":
                loaded |= {path for *_, path in imported(node, module.package)}
            elif not _is_main_guard(node) and self._has_effect(module, node):
                kept.append(node)
        own = self._statements(module, kept)
        own.imports |= loaded
        return own

    def _has_effect(self, module: Module, node: ast.stmt) -> bool:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return not is_plainly_decorated(node)
            case ast.Assign([ast.Name() | ast.Tuple()], value) | ast.AnnAssign(ast.Name(), _, value):
                return bool(Slicer(self, module, None, verbatim=False).effects(value))
        return self._verbatim or not is_prose(node)

    def scope(self, module: Module, node: Function) -> Scope:
        return Scope(node, module.package)

    def function(self, callee: Callee, need: Need, probing: bool = False) -> Slice:
        return self._function(callee, need, probing)

    def _function(self, callee: Callee, need: Need, probing: bool) -> Slice:
        return Slicer(self, callee.module, callee, self._verbatim, probing).function(callee.node, need)

    def callee(self, symbol: Symbol) -> Callee | None:
        return self._unless_recursive(_callee(symbol))

    def method(self, caller: Callee, receiver: str, name: str) -> Callee | None:
        return self._unless_recursive(self._method(caller, receiver, name))

    def _method(self, caller: Callee, receiver: str, name: str) -> Callee | None:
        if receiver == "self" and caller.owner:
            return _method(caller.module, caller.owner, name)
        kind = self.scope(caller.module, caller.node).class_of(receiver)
        symbol = self.modules.look_up(caller.module, parts) if kind and (parts := dotted(kind)) else None
        if (
            symbol
            and symbol.module
            and not symbol.module.is_neutral
            and isinstance(symbol.node, ast.ClassDef)
        ):
            return _method(symbol.module, symbol.node, name)
        return None

    def _unless_recursive(self, callee: Callee | None) -> Callee | None:
        pending, seen = [callee] if callee else [], set[Callee]()
        while pending:
            further = self._called(pending.pop()) - seen
            seen |= further
            pending += further
        return None if callee in seen else callee

    def _called(self, caller: Callee) -> set[Callee]:
        """All that it may call directly, whatever shadows a name."""
        module, scope, found = caller.module, self.scope(caller.module, caller.node), set()
        for call in scope.calls:
            names = [call.func, *call.args[:1], *(k.value for k in call.keywords if k.arg == "key")]
            for first, *rest in filter(None, map(dotted, names)):
                if len(rest) == 1:
                    found.add(self._method(caller, first, rest[0]))
                symbols = [self.modules.resolve(".".join([p, *rest])) for p in scope.imports.get(first, ())]
                found.update(map(_callee, [*symbols, self.modules.look_up(module, [first, *rest])]))
        return set(filter(None, found))

    def only_shown(self, module: Module) -> set[str]:
        """Private attributes that hold a label or gather warnings, and that nothing but a message reads."""
        if not (candidates := _holders(module)):
            return set()
        read = _Shallow(self.modules)._statements(module, module.body).read
        return {name for name in candidates if f".{name}" not in read}


class _Shallow(Package):
    """Follows no call, and leaves out what is stored in attributes, to see which of them are read."""

    def _unless_recursive(self, callee: Callee | None) -> None:
        return None

    def only_shown(self, module: Module) -> set[str]:
        return _holders(module)


def _holders(module: Module) -> set[str]:
    """What constructors set to a `str` parameter, or to an empty container if no base class can see it."""
    if not re.search(rb"log\.|progress_bar|warn", module.source):
        return set()
    found = set()
    for owner in (node for node in module.body if isinstance(node, ast.ClassDef) and not node.decorator_list):
        if start := _method(module, owner, "__init__"):
            texts = [p.arg for p in parameters(start.node) if last_name(p.annotation) == "str"]
            for name, value in _attributes(start.node.body):
                is_empty = value in ("[]", "{}", "set()", "defaultdict(list)") and not owner.bases
                if (value in texts or is_empty) and "_" in (name[0], owner.name[0]):
                    found.add(name)
    return {name for name in found if module.source.count(f"self.{name}".encode()) > 1}


def _attributes(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    for node in body:
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                for one, given in zip(
                    getattr(target, "elts", [target]), getattr(value, "elts", None) or [value], strict=False
                ):
                    if isinstance(one, ast.Attribute):
                        yield one.attr, ast.unparse(given)


def _callee(symbol: Symbol) -> Callee | None:
    if not symbol.module or symbol.module.is_neutral:
        return None
    if isinstance(node := symbol.node, ast.ClassDef):
        return _method(symbol.module, node, "__init__")
    return Callee(symbol.module, node) if isinstance(node, Function) and is_plainly_decorated(node) else None


def _method(module: Module, owner: ast.ClassDef, name: str) -> Callee | None:
    nodes = [node for node in owner.body if isinstance(node, Function) and node.name == name]
    is_plain = len(nodes) == 1 and {*map(last_name, nodes[0].decorator_list)} <= {"staticmethod"}
    return Callee(module, nodes[0], owner) if is_plain else None


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _is_logger(node: ast.stmt) -> bool:
    return last_name(getattr(node, "value", None)) == "getLogger"

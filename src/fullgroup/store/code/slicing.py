"""A definition without what only makes messages.

Each expression is read for a need: its value, only whether it is empty, or nothing but its side effects. A
message is needed for nothing. Needs pass backwards: from uses to assignments, and parameters to arguments.
"""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, Protocol

from fullgroup.store.code.effects import is_plainly_decorated, is_pure_function, is_pure_method, is_text
from fullgroup.store.code.modules import (
    Function,
    Import,
    Module,
    Modules,
    Symbol,
    dotted,
    imported,
    is_for_typing,
    last_name,
)
from fullgroup.store.code.scopes import Binder, Scope, names_in, parameters

Shape = list[object]

_LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_NOTES = ("add_note", "note_saved", "set_description", "set_postfix", "set_postfix_str")
_LABELS = {
    "fullgroup.progress.progress_bar": (0, 2, "description", "unit"),
    "tqdm.tqdm": (1, "desc", "unit"),
    "tqdm.auto.tqdm": (1, "desc", "unit"),
}
_READS_ANY_TEXT = {"__doc__", ".__doc__", ".getdoc", ".format_exc", ".exc_info", "locals", "eval", "exec"}
ANY_TEXT = "any text"


class Need(IntEnum):
    NOTHING = 0
    TRUTH = 1
    KEYS = 2
    """Of a dict: its keys, and which of its values are empty."""
    VALUE = 3


@dataclass
class Slice:
    shape: Shape = field(default_factory=list)
    uses: set[tuple[Symbol, Need]] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    needs: dict[str, Need] = field(default_factory=dict)
    """Of each local name."""
    dropped: set[str] = field(default_factory=set)
    """Exception classes and members whose text was left out."""
    read: set[str] = field(default_factory=set)
    """Those whose text this code may read."""


class Callee(NamedTuple):
    module: Module
    node: Function
    owner: ast.ClassDef | None = None


class Program(Protocol):
    modules: Modules

    def scope(self, module: Module, node: Function) -> Scope: ...
    def callee(self, symbol: Symbol) -> Callee | None: ...
    def method(self, caller: Callee, receiver: str, name: str) -> Callee | None: ...
    def function(self, callee: Callee, need: Need, probing: bool = False) -> Slice: ...
    def only_shown(self, module: Module) -> set[str]: ...


class Slicer:
    """Reads one definition. When `probing`, `return` is left out too, so that only effects remain."""

    def __init__(
        self,
        program: Program,
        module: Module,
        inside: Callee | None,
        verbatim: bool,
        probing: bool = False,
    ) -> None:
        self.program, self.module, self.inside = program, module, inside
        self.owner = inside.owner if inside else None
        self.verbatim, self.probing = verbatim, probing
        self.found = Slice()
        self.scopes: list[Scope] = []
        self.hidden: list[str] = []
        """Names that comprehensions and lambdas bind."""
        self.assumed: dict[str, Need] = {}
        self.returned = Need.VALUE
        self.caught: dict[str, set[str]] = {}
        self.trying = False

    def function(self, node: Function, need: Need) -> Slice:
        """A loop can use a name above the line that binds it, so it may take another pass."""
        while True:
            self.assumed = {}
            self.found.shape = self._function(node, need)
            if all(self.found.needs.get(name, 0) == assumed for name, assumed in self.assumed.items()):
                return self.found

    def _function(self, node: Function, need: Need) -> Shape:
        outer, self.returned = (self.returned, self.probing), need
        self.probing &= not self.scopes
        self.scopes.append(scope := self.program.scope(self.module, node))
        self.found.needs.update(dict.fromkeys(scope.shared, Need.VALUE))
        body = self.block(node.body)
        needs = {p.arg: self._need_of(p.arg) for p in parameters(node)}
        self.scopes.pop()
        self.returned, self.probing = outer
        if self.probing and not self.scopes:
            return body
        given = node.args
        positional = [*given.posonlyargs, *given.args][::-1]
        defaults = [*zip(positional, given.defaults, strict=False)]
        defaults += zip(given.kwonlyargs, given.kw_defaults, strict=True)  # type: ignore[arg-type]
        head: Shape = [type(node).__name__, node.name, self.value(node.decorator_list)]
        head += [len(given.posonlyargs), len(given.args), bool(given.vararg), bool(given.kwarg)]
        head += [[p.arg for p in parameters(node)]]
        head += [(p.arg, self.read(value, needs[p.arg])) for p, value in defaults if value]
        if not is_plainly_decorated(node):
            head += [self.value([node.returns, *(p.annotation for p in parameters(node))])]
        return [*head, body]

    # Statements

    def block(self, body: Sequence[ast.stmt]) -> Shape:
        shapes = [self.statement(node) for node in reversed(body)]
        return [part for shape in reversed(shapes) for part in shape]

    def statement(self, node: ast.stmt) -> Shape:
        match node:
            case ast.Expr(ast.Call() as call) if not self.verbatim and self._is_log_line(call):
                return self.effects(call.args, call.keywords)
            case ast.Expr(ast.Call() as call):
                return self._call_statement(call)
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._assignment(target, value)
            case ast.AugAssign(ast.Name(name), ast.Add(), value) if is_text(value):
                if (need := self._need_of(name)) <= Need.TRUTH:
                    return [*self.effects(value), *([("extend", name)] if need else [])]
            case ast.Return(value) if self.probing:
                return self.effects(value)
            case ast.Return(value):
                return [("return", self.read(value, self.returned))]
            case ast.If() if is_for_typing(node):
                return self.block(node.orelse)
            case ast.If(test, body, orelse):
                branches = self.block(body), self.block(orelse)
                return (
                    [("if", self.read(test, Need.TRUTH), *branches)] if any(branches) else self.effects(test)
                )
            case ast.For(target, source, body, []):
                if not (inner := self.block(body)) and not any(map(self._need_of, names_in(target))):
                    return self.effects(source)
                return [("for", *self._loop(target, source, self._need_of), inner)]
            case ast.Assert(test, message) if not self.verbatim:
                return [("assert", self.value(test), self.effects(message))]
            case ast.Raise(error, cause):
                return [("raise", self._raised(error), self._raised(cause))]
            case ast.Try(body, handlers, orelse, finalbody):
                after = self.value(handlers), self.block(orelse), self.block(finalbody)
                outer, self.trying = self.trying, True
                inner, self.trying = self.block(body), outer
                return [("try", inner, *after)]
            case ast.With(items, body):
                outer = self.trying
                self.trying |= any(last_name(item.context_expr) == "suppress" for item in items)
                inner, self.trying = self.block(body), outer
                return [("with", self.value(items), inner)]
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return [self._function(node, Need.VALUE)]
            case ast.ClassDef():
                return [self._class(node)]
            case ast.Import() | ast.ImportFrom():
                return self._import(node)
            case ast.Pass() | ast.AnnAssign() | ast.Expr(ast.Constant()) if not self.verbatim:
                return []
        return [self._fields(node)]

    def _assignment(self, target: ast.expr, value: ast.expr) -> Shape:
        """Under `try`, whether a line fails is a result too."""
        need, name = Need.VALUE, ""
        match target, value:
            case ast.Tuple(targets), ast.Tuple(values) if self.scopes and len(targets) == len(values):
                if not any(isinstance(part, ast.Starred) for part in [*targets, *values]):
                    parts = list(filter(None, map(self._assignment, targets, values)))
                    return parts[0] if len(parts) == 1 else [("together", parts)] if parts else []
            case ast.Name(name), _:
                need = max(
                    self._need_of(name), Need.TRUTH if self.trying and not is_text(value) else Need.NOTHING
                )
            case ast.Subscript(ast.Name(name), key), _ if self._is_own_container(name):
                if not self._need_of(name):
                    return self.effects(key, value)
            case _ if (keys := self._only_shown(target)) is not None:
                return self.effects(keys, value)
        if not need:
            return self.effects(value)
        return [("=", name if need < Need.VALUE else self.value(target), self.read(value, need))]

    def _call_statement(self, call: ast.Call) -> Shape:
        match call.func:
            case ast.Attribute(ast.Name(name), "append" | "add" | "setdefault") if self._is_own_container(
                name
            ):
                if (need := self._need_of(name)) <= Need.TRUTH:
                    return [*self.effects(call.args), *([("extend", name)] if need else [])]
        if (stored := self._only_shown(call)) is not None:
            return self.effects(stored)
        is_ours = (callee := self._callee(call)) and not callee.owner and not self.trying
        return self.effects(call) if is_ours else [self._call(call, Need.VALUE)]

    def _loop(self, target: ast.expr, source: ast.expr, need_of: Callable[[str], Need]) -> Shape:
        match target, source:
            case ast.Tuple([ast.Name(key), ast.Name(item)]), ast.Call(
                ast.Attribute(ast.Name() as of, "items")
            ):
                if need_of(item) <= Need.TRUTH:
                    return [key, item, self.read(of, Need.KEYS)]
        return [self.value(target), self.read(source, Need.KEYS)]

    def _import(self, node: Import) -> Shape:
        """A name's origin is noted where it is used. An import that binds nothing of use is there to run."""
        kept: Shape = []
        for name, path, loaded in imported(node, self.module.package):
            self.found.imports.add(loaded)
            if self.trying or not self.scopes or name not in self.scopes[-1].loads:
                kept.append(
                    ("import", name, self._use(self.program.modules.resolve(path), Need.VALUE), loaded)
                )
        return kept

    def _class(self, node: ast.ClassDef) -> Shape:
        own = Symbol(f"{self.module.name}.{node.name}", self.module, node.name)
        if inherited := self.program.modules.ancestors(own) - {own.path}:
            members = {part.name for part in node.body if isinstance(part, Function)} - {"__init__"}
            self.found.read |= {f"{base}.{name}" for base in inherited for name in members}
        shape: Shape = ["class", node.name, self.value([node.decorator_list, node.bases, node.keywords])]
        outer, self.scopes = self.scopes, []
        for part in node.body:
            if isinstance(part, Function) and not outer:
                method = self.program.function(Callee(self.module, part, node), Need.VALUE)
                shape.append(self._merged(method))
            elif isinstance(part, ast.AnnAssign) and (node.decorator_list or node.bases):
                quoted = [c.value for c in ast.walk(part.annotation) if isinstance(c, ast.Constant)]
                forward = [ast.Name(name, ast.Load()) for name in quoted if name in self.module.definitions]
                shape.append(self.value([part.target, part.annotation, forward, part.value]))
            else:
                shape += self.statement(part)
        self.scopes = outer
        if outer:
            self.found.needs.update(dict.fromkeys(names_in(node), Need.VALUE))
        return shape

    def _merged(self, other: Slice) -> Shape:
        self.found.uses |= other.uses
        self.found.imports |= other.imports
        self.found.dropped |= other.dropped
        self.found.read |= other.read
        return other.shape

    def _handler(self, node: ast.ExceptHandler) -> Shape:
        kinds = node.type.elts if isinstance(node.type, ast.Tuple) else [node.type]
        symbols = [self._symbol(kind) for kind in kinds if kind]
        caught = {
            s.path if s and (not s.module or isinstance(s.node, ast.ClassDef)) else ANY_TEXT for s in symbols
        }
        if node.name:
            self.caught.setdefault(node.name, set()).update(caught)
        return ["except", self.value(node.type), self.block(node.body)]

    def _raised(self, node: ast.expr | None) -> object:
        if isinstance(node, ast.Name) and node.id in self.caught:
            return self._handled(node.id)
        if isinstance(node, ast.Call) and last_name(node) == "error" and not self._symbol(node.func):
            self.found.dropped |= {"fullgroup.errors.UserError", "ValueError", "Exception", "BaseException"}
            return self._call(node, Need.VALUE, messages=[0])
        return self.value(node)

    def _handled(self, name: str) -> str:
        """A use of a caught error that does not read its text."""
        self.found.needs[name] = Need.VALUE
        return name

    # Expressions

    def read(self, node: ast.expr | None, need: Need) -> object:
        if not need:
            return self.effects(node)
        if need < Need.VALUE and not self.verbatim:
            match node:
                case ast.Name(name) if name not in self.caught:
                    return self._name(node, need)
                case ast.Dict(keys, values) if all(keys):
                    return "dict", self.value(keys), [self.read(value, Need.TRUTH) for value in values]
                case ast.DictComp(generators=[_]):
                    return self._within(node, self._keys)
        if need is Need.TRUTH and not self.verbatim:
            match node:
                case ast.IfExp(test, body, orelse):
                    return "if", self.read(test, need), self.read(body, need), self.read(orelse, need)
                case _ if is_text(node):
                    return "text", self.effects(node)
                case ast.NamedExpr(ast.Name(name), value):
                    return ":=", name, self.read(value, max(need, self._need_of(name)))
                case ast.BoolOp(operator, values):
                    return type(operator).__name__, [self.read(value, need) for value in values]
                case ast.UnaryOp(ast.Not(), operand):
                    return "not", self.read(operand, need)
                case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [ast.Constant(None)]):
                    return type(operator).__name__, self.read(left, need)
                case ast.Call(ast.Name("str"), [ast.Name(name)]) if name in self.caught:
                    return "text", self._handled(name)
                case ast.Call():
                    return self._call(node, need)
        return self.value(node)

    def _keys(self, node: ast.AST) -> Shape:
        assert isinstance(node, ast.DictComp)
        [loop] = node.generators
        shape = [self.value(node.key), *(self.read(part, Need.TRUTH) for part in [node.value, *loop.ifs])]
        return [*shape, *self._loop(loop.target, loop.iter, self._need_within)]

    def _need_within(self, name: str) -> Need:
        return self.found.needs.get(f"{name}'" if name in self.hidden else name, Need.NOTHING)

    def value(self, node: object) -> object:
        if isinstance(node, (ast.Name, ast.Attribute)):
            return self._name(node, Need.VALUE)
        if isinstance(node, ast.Constant):
            return repr(node.value)
        if isinstance(node, list):
            return self.block(node) if node and isinstance(node[0], ast.stmt) else [*map(self.value, node)]
        match node:
            case ast.Call():
                return self._call(node, Need.VALUE)
            case ast.IfExp(test, body, orelse):
                return "if", self.read(test, Need.TRUTH), self.value(body), self.value(orelse)
            case ast.UnaryOp(ast.Not(), operand):
                return "not", self.read(operand, Need.TRUTH)
            case ast.ExceptHandler():
                return self._handler(node)
            case ast.AST():
                return self._within(node, self._fields) if isinstance(node, Binder) else self._fields(node)
        return node

    def _fields(self, node: ast.AST) -> Shape:
        """Without the empty fields, by which Python versions differ."""
        fields = ((name, getattr(node, name, None)) for name in node._fields if name != "ctx")
        return [type(node).__name__, *((name, self.value(v)) for name, v in fields if v not in (None, []))]

    def _within(self, node: Binder, read: Callable[[ast.AST], Shape]) -> Shape:
        if isinstance(node, ast.Lambda):
            bound, outside = [p.arg for p in parameters(node)], names_in(node.args)
        else:
            bound = [name for loop in node.generators for name in names_in(loop.target)]
            outside = names_in(node.generators[0].iter)
        outer, self.hidden = self.hidden, [*self.hidden, *(name for name in bound if name not in outside)]
        shape, self.hidden = read(node), outer
        return shape

    def effects(self, *nodes: object) -> Shape:
        """What remains of expressions whose value nothing needs."""
        return [part for node in nodes for part in self._effects(node)]

    def _effects(self, node: object) -> Shape:
        match node:
            case list():
                return self.effects(*node)
            case None | ast.Constant():
                return []
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                return [self.value(node)]
            case _ if self.verbatim:
                return [self.value(node)]
            case ast.Name(name):
                is_used_up = any(scope.is_iterator(name) for scope in self.scopes) and self._need_of(name)
                return [self.value(node)] if is_used_up else []
            case ast.Lambda() if not self.scopes:
                return []
            case ast.NamedExpr(target, value):
                return self._assignment(target, value)
            case ast.Call() if not self._is_pure(node):
                return [self._call(node, Need.NOTHING)]
            case ast.IfExp(test, body, orelse):
                branches = self.effects(body), self.effects(orelse)
                return (
                    [("if", self.read(test, Need.TRUTH), *branches)] if any(branches) else self.effects(test)
                )
            case ast.BoolOp(_, values):
                return [self.value(node)] if self.effects(values[1:]) else self.effects(values[0])
            case _ if isinstance(node, Binder):
                return [self.value(node)] if self._within(node, self._effects_inside) else []
        return self._effects_inside(node) if isinstance(node, ast.AST) else []

    def _effects_inside(self, node: ast.AST) -> Shape:
        return self.effects(*ast.iter_child_nodes(node))

    # Names

    def _need_of(self, name: str) -> Need:
        if self.verbatim or not any(name in scope.values for scope in self.scopes):
            return Need.VALUE
        need = self.found.needs.get(name, Need.NOTHING)
        self.assumed.setdefault(name, need)
        return need

    def _is_own_container(self, name: str) -> bool:
        return bool(self.scopes) and self.scopes[-1].is_own_container(name)

    def _only_shown(self, node: ast.expr) -> list[ast.expr] | None:
        """The keys and items, if this stores into an attribute that only messages read."""
        match node:
            case ast.Attribute(ast.Name("self"), member) if self.owner and not self.verbatim:
                if member in self.program.only_shown(self.module):
                    self.found.dropped.add(f".{member}")
                    return []
            case ast.Subscript(inner, key) if (stored := self._only_shown(inner)) is not None:
                return [*stored, key]
            case ast.Call(ast.Attribute(inner, "append" | "add" | "setdefault"), given):
                return None if (stored := self._only_shown(inner)) is None else [*stored, *given]
        return None

    def _symbols(self, parts: list[str]) -> list[Symbol]:
        """None for a local variable, and several for a name that branches import from different places."""
        if parts[0] in self.hidden:
            return []
        for scope in reversed(self.scopes):
            if parts[0] in scope.imports:
                paths = dict.fromkeys(scope.imports[parts[0]])
                return [self.program.modules.resolve(".".join([path, *parts[1:]])) for path in paths]
            if parts[0] in scope.values:
                return []
        return [self.program.modules.look_up(self.module, parts)]

    def _symbol(self, node: ast.AST) -> Symbol | None:
        symbols = self._symbols(parts) if (parts := dotted(node)) else []
        return symbols[0] if len(symbols) == 1 else None

    def _name(self, node: ast.Name | ast.Attribute, need: Need) -> object:
        if (node.id if isinstance(node, ast.Name) else f".{node.attr}") in _READS_ANY_TEXT:
            self.found.read.add(ANY_TEXT)
        if not (parts := dotted(node)):
            self.found.read.add(f".{last_name(node)}")
            return self._fields(node)
        name = parts[0]
        self.found.read.update(f".{member}" for member in parts[1:])
        need = need if len(parts) == 1 else Need.VALUE
        self.found.needs[f"{name}'" if name in self.hidden else name] = max(need, self._need_within(name))
        if name in self.caught and parts[1:2] in ([], ["args"], ["__notes__"], ["__str__"]):
            self.found.read |= self.caught[name]
        if name == "globals":
            self._use(Symbol(self.module.name, self.module), need)
        return ".".join(parts), *(
            self._use(symbol, need if _is_constant(symbol) else Need.VALUE) for symbol in self._symbols(parts)
        )

    def _use(self, symbol: Symbol, need: Need) -> str:
        if symbol.module:
            self.found.uses.add((symbol, need))
        return symbol.path

    # Calls

    def _is_log_line(self, call: ast.Call) -> bool:
        path = symbol.path if (symbol := self._symbol(call.func)) else ""
        if path == "print":
            files = [
                self._symbol(keyword.value) for keyword in call.keywords if keyword.arg in ("file", None)
            ]
            return all(file and file.path in ("sys.stderr", "sys.stdout") for file in files)
        if path == "warnings.warn" or not isinstance(call.func, ast.Attribute):
            return path == "warnings.warn"
        return call.func.attr in _NOTES or (
            call.func.attr in _LOG_LEVELS and self._is_logger(call.func.value)
        )

    def _is_logger(self, node: ast.expr) -> bool:
        if symbol := self._symbol(node):
            return symbol.path == "logging" or last_name(getattr(symbol.node, "value", None)) == "getLogger"
        values = self.scopes[-1].values.get(node.id) if isinstance(node, ast.Name) and self.scopes else [node]
        return all(last_name(value) == "getLogger" for value in values or [None])

    def _callee(self, call: ast.Call) -> Callee | None:
        """The function of ours that is surely the one called."""
        if self.verbatim:
            return None
        match call.func:
            case ast.Attribute(ast.Name(receiver), name) if self.inside and len(self.scopes) == 1:
                if receiver in self.scopes[0].values and receiver not in self.hidden:
                    return self.program.method(self.inside, receiver, name)
        return self.program.callee(symbol) if (symbol := self._symbol(call.func)) else None

    def _is_pure(self, call: ast.Call) -> bool:
        symbol, name = self._symbol(call.func), last_name(call)
        if not self.scopes and not self.owner and name.lstrip("_")[:1].isupper():
            return True  # a module's constant is an instance
        if (callee := self._callee(call)) and not callee.owner:
            return not self.program.function(callee, Need.NOTHING, probing=True).shape
        if symbol and not symbol.module and is_pure_function(symbol.path):
            called = [keyword.value for keyword in call.keywords if keyword.arg == "key"]
            called += call.args[:1] if name in ("map", "filter") else []
            named = (one for one in called if not isinstance(one, ast.Lambda | ast.Constant))
            return all(self._is_pure(ast.Call(one, [ast.Constant(None)], [])) for one in named)
        if symbol and (is_pure_function(symbol.path) or not symbol.name):
            return is_pure_function(symbol.path)
        return is_pure_method(call)

    def _call(self, call: ast.Call, need: Need, messages: Iterable[int | str] = ()) -> Shape:
        needs: dict[int | str | None, Need] = dict.fromkeys(messages, Need.NOTHING)
        symbol, callee = self._symbol(call.func), self._callee(call)
        if symbol and callee and not callee.owner:
            head: object = self._use(symbol, need)
        else:
            head, need = self.value(call.func), Need.VALUE
        if callee:
            needs |= self._argument_needs(callee, need)
        if symbol:
            needs |= dict.fromkeys(_LABELS.get(symbol.path, ()), Need.NOTHING)
            if "BaseException" in (kinds := self.program.modules.ancestors(symbol)):
                self.found.dropped |= kinds
                needs |= {} if callee else {0: Need.NOTHING}
            elif symbol.path in ("isinstance", "type") or last_name(call) == "is_disk_full":
                if call.args and isinstance(error := call.args[0], ast.Name) and error.id in self.caught:
                    return ["call", head, self._handled(error.id), self.value(call.args[1:])]
            elif symbol.path in ("list", "sorted", "set", "tuple", "len"):
                needs[0] = Need.KEYS
            elif symbol.path == "dataclasses.field" and not self.verbatim:
                needs["metadata"] = Need.NOTHING if _is_help(call) else Need.VALUE
        if last_name(call) == "__init__" and self._is_in_exception():
            needs[0] = Need.NOTHING
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            needs = {}
        given = [*enumerate(call.args), *((keyword.arg, keyword.value) for keyword in call.keywords)]
        shapes = ((key, self.read(argument, needs.get(key, Need.VALUE))) for key, argument in given)
        return ["call", head, *((key, shape) for key, shape in shapes if shape)]

    def _argument_needs(self, callee: Callee, need: Need) -> dict[int | str | None, Need]:
        inner, given = self.program.function(callee, need), callee.node.args
        positional = [*given.posonlyargs, *given.args]
        if callee.owner and "staticmethod" not in map(last_name, callee.node.decorator_list):
            positional = positional[1:]
        keys: list[tuple[int | str, ast.arg]] = [*enumerate(positional)]
        keys += [(p.arg, p) for p in [*given.args, *given.kwonlyargs]]
        needs: dict[int | str | None, Need] = {key: inner.needs.get(p.arg, Need.NOTHING) for key, p in keys}
        if not callee.owner:
            return needs
        # Another class's method may be the one that runs, so only text that this one shows is left out.
        shown = self.program.scope(callee.module, callee.node).loads
        needs = {key: needs[key] for key, p in keys if p.arg in shown and "str" in names_in(p)}
        if any(need < Need.VALUE for need in needs.values()):
            self.found.dropped.add(f"{callee.module.name}.{callee.owner.name}.{callee.node.name}")
        return needs

    def _is_in_exception(self) -> bool:
        own = self.owner and self.program.modules.look_up(self.module, [self.owner.name])
        return bool(own and "BaseException" in self.program.modules.ancestors(own))


def _is_constant(symbol: Symbol) -> bool:
    match symbol.node:
        case ast.Assign([ast.Name()]) | ast.AnnAssign():
            return True
    return False


def _is_help(call: ast.Call) -> bool:
    given = [keyword.value for keyword in call.keywords if keyword.arg == "metadata"]
    return all(
        isinstance(d, ast.Dict) and [getattr(k, "value", "") for k in d.keys] == ["help"] for d in given
    )

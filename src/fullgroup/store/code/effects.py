"""Which calls are known to do nothing but give a value. Any other call is taken to have an effect."""

import ast
import re

from fullgroup.store.code.modules import last_name

_FUNCTIONS = re.compile(
    r"abs|all|any|bool|dict|divmod|enumerate|filter|float|format|frozenset|getattr|hasattr|int|isinstance|len"
    r"|list|map|max|min|range|repr|reversed|round|set|slice|sorted|str|sum|tuple|type|zip|dict\.fromkeys"
    r"|collections\.Counter|json\.dumps|logging\.getLogger|pathlib\.Path|time\.(monotonic|perf_counter|time)"
    r"|sysconfig\.get_path|numpy\.(arange|array|eye|full|mean|ones|zeros)"
    r"|(difflib|math|re|statistics|str|textwrap|typing|fullgroup\.errors)\..+"
)
_METHODS = re.compile(
    r"as_posix|capitalize|casefold|count|(end|start)swith|exists|format|index|is(alpha|ascii|digit)|items?"
    r"|keys|lower|max|mean|min|r?partition|relative_to|remove(pre|suf)fix|r?split|splitlines|stat|[lr]?strip"
    r"|sum|title|tolist|total|upper|values"
)
_DECORATORS = re.compile(
    r"(abstract|class|static)method|(lru_)?cache|(cached_)?property|contextmanager|dataclass|inference_mode"
    r"|no_grad|overload|override|runtime_checkable"
)


def is_pure_function(path: str) -> bool:
    return bool(_FUNCTIONS.fullmatch(path))


def is_pure_method(call: ast.Call) -> bool:
    """Threads have `join`, paths `replace` and queues `get`, but with other arguments."""
    if not isinstance(call.func, ast.Attribute):
        return False
    name, given = call.func.attr, len(call.args)
    of_text = isinstance(call.func.value, ast.Constant)
    return (
        bool(_METHODS.fullmatch(name)) or of_text or (name, given) in (("replace", 2), ("get", 1), ("get", 2))
    )


def is_plainly_decorated(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    """Another decorator may register what it is given, or read its annotations and arguments."""
    return all(_DECORATORS.fullmatch(last_name(decorator)) for decorator in node.decorator_list)


def is_text(node: ast.AST | None) -> bool:
    """Whether this is surely a string that is not empty."""
    if isinstance(node, ast.JoinedStr):
        return any(map(is_text, node.values))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return is_text(node.left) or is_text(node.right)
    if isinstance(node, ast.IfExp):
        return is_text(node.body) and is_text(node.orelse)
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value != ""

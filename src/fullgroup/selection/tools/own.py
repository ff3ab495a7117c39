"""A user's function as a tool."""

import inspect
from functools import cache
from numbers import Number
from typing import Any

from fullgroup.errors import UserError
from fullgroup.selection.tools.base import Finding, Query, Tool, ToolContext
from fullgroup.store.plugins import load_object


def build(context: ToolContext) -> Tool:
    path, settings = context.options["function"], context.options["settings"]
    if not callable(function := load_object(path)):
        raise UserError(f"{path} is not a function")
    parameters = list(inspect.signature(function).parameters)[1:]
    references_of = cache(context.references_of)

    def examine(query: Query) -> Finding:
        offered = {"question": query.text, "family": query.family}
        given: dict[str, Any] = {name: value for name, value in offered.items() if name in parameters}
        if "references" in parameters:
            given["references"] = list(references_of(query.family))
        result = function(query.sequence, **given | settings)
        if query.sequence == query.text and (result is None or isinstance(result, str | Number)):
            return Finding("" if result is None else str(result).strip())  # it may have nothing to say
        return _as_finding(result, path)

    return examine


def _as_finding(result: Any, path: str) -> Finding:
    text, support = result if isinstance(result, tuple) and len(result) == 2 else (result, {})
    if not isinstance(text, str) or not text.strip() or not isinstance(support, dict):
        raise UserError(f"{path} must return text, or text and a dict of scores by label; got {result!r:.80}")
    return Finding(text.strip(), {str(label): float(score) for label, score in support.items()})

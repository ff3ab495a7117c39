"""Prompts from Jinja2 templates. A template's text is the user's message, and it may set `system`.

Values are only ever inserted, never read as a template. The sandbox is for templates that come with adapters.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fullgroup.errors import UserError, suggest
from fullgroup.locations import SHIPPED

Chat = list[dict[str, Any]]
TEMPLATE_FILE = "prompt.j2"
"""Its name beside an adapter."""
_QUESTION = {
    "question": "Which?",
    "sequences": [("Sequence", "ACGT")],
    "options": [("A", "one"), ("B", "two")],
    "dna": True,
}
VARIABLES: dict[str, dict[str, Any]] = {
    "task": {"prompt": "Which?", "candidates": ["one", "two"]},
    "selector": _QUESTION | {"tools": 2, "descriptions": ["one", "two"], "tagged": True},
    "reasoner": _QUESTION
    | {"sequence_names": ["Sequence"], "evidence": [("one", ["found"])], "answer": "letter"},
    "philosopher": {"philosophers": 5, "seat": 1, "turn_order": "simultaneous", "show_order": True}
    | {"left": "free", "right": "mine", "meals": 1, "reply": "tagged", "message_length": 9}
    | {"heard": [("left", '"Hi"')]},
}
"""Each role's, besides `system`, with values on which a template is tried."""
# A failure to look something up, or to compute with it, may be due to those values.
_DUE_TO_VALUES = re.compile(r"dict object'? has no|has no element|sequence was empty")

_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_COMMENT_LINES = re.compile(r"(?ms)^[ \t]*\{#(?![-+])(?:(?!#\}).)*(?<![-+])#\}\n")


def checked(text: str, role: str, where: object) -> str:
    """The template without its lines of comment, which must enter no fingerprint."""
    try:
        tree = _JINJA.parse(text)
        used = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise UserError(f"{where}, line {error.lineno}: {error.message}") from None
    known = [*VARIABLES[role], "system"]
    if unknown := sorted(
        used - {*known, *(node.name for node in tree.find_all(nodes.Name) if node.ctx == "store")}
    ):
        raise UserError(
            f"{where}: a {role}'s template has no variable {unknown[0]!r}; {suggest(unknown[0], known)}"
        )
    if list(meta.find_referenced_templates(tree)):
        raise UserError(f"{where}: a template is one file, which can include or extend no other")
    if not (bare := text if "endraw" in text else _COMMENT_LINES.sub("", text)).strip():
        raise UserError(f"{where}: the template is empty")
    try:
        _render(bare, VARIABLES[role])
    except UserError as error:
        is_fault = isinstance(error.__cause__, TemplateError | TypeError)
        if is_fault and not _DUE_TO_VALUES.search(str(error)):
            raise UserError(f"{where}: {error.__cause__}") from None
    return bare


def sets_and_reads(template: str, name: str) -> tuple[bool, bool]:
    uses = {node.ctx for node in _JINJA.parse(template).find_all(nodes.Name) if node.name == name}
    return "store" in uses, "load" in uses


@cache
def shipped(role: str) -> str:
    path = SHIPPED / f"resources/prompts/{role}.j2"
    return checked(path.read_text("utf-8"), role, path)


def chat(template: str, values: Mapping[str, Any]) -> Chat:
    system, user = _render(template, values)
    return [*_system(system), {"role": "user", "content": user.removesuffix("\n")}]


def reword(template: str, prompt: str | Chat, values: Mapping[str, Any], name: str = "prompt") -> str | Chat:
    """A text, or a chat's last message of the user's, goes through the template as the variable `name`."""
    if isinstance(prompt, str):
        return _render(template, {**values, name: prompt, "system": ""})[1]
    messages = list(prompt)
    has_system = messages[0]["role"] == "system"
    last = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    text = "" if last is None else messages[last]["content"]
    system, user = _render(template, {**values, name: text, "system": messages[0]["content"] * has_system})
    if last is not None:
        messages[last] = messages[last] | {"content": user if name == "prompt" else user.removesuffix("\n")}
    return messages if system is None else [*_system(system), *messages[has_system:]]


def _system(text: str | None) -> Chat:
    return [{"role": "system", "content": text}] if text else []


def _render(template: str, values: Mapping[str, Any]) -> tuple[str | None, str]:
    """The system message, if the template sets one, and the text."""
    values = {"system": "", **values}
    try:
        rendered = _compiled(template).make_module(values)
    except Exception as error:  # a template's expressions can raise anything
        raise UserError(f"the prompt's template failed: {error}") from error
    system = getattr(rendered, "system", None)
    return None if system is None else str(system).strip(), str(rendered)


@lru_cache(maxsize=16)
def _compiled(template: str) -> Template:
    """Jinja hides a variable inside the block that sets it, unless the template has read it before."""
    tree = _JINJA.parse(template)
    blocks = (block.target for block in tree.find_all(nodes.AssignBlock))
    names = [nodes.Name(target.name, "load") for target in blocks if isinstance(target, nodes.Name)]
    tree.body.insert(0, nodes.ExprStmt(nodes.List(names), lineno=1))
    tree.set_environment(_JINJA)
    return _JINJA.from_string(tree)

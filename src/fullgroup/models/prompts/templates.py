"""Prompts from Jinja2 templates. A template's text is the user's message, and it may set `system`.

Values are only ever inserted, never read as a template. The sandbox is for templates that come with adapters.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fullgroup.errors import UserError, suggest
from fullgroup.locations import SHIPPED

Chat = list[dict[str, Any]]
TEMPLATE_FILE = "prompt.j2"
"""Its name beside an adapter."""
VARIABLES = {
    "task": "prompt candidates system",
    "selector": "question sequences options tools descriptions tagged dna",
    "reasoner": "question sequences sequence_names options evidence answer dna",
    "philosopher": "philosophers seat turn_order show_order left right meals reply message_length heard",
}

_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_COMMENT_LINES = re.compile(r"(?ms)^[ \t]*\{#(?![-+])(?:(?!#\}).)*(?<![-+])#\}\n")


def checked(text: str, role: str, where: object) -> str:
    """The template without its lines of comment, which must enter no fingerprint."""
    try:
        tree = _JINJA.parse(text)
        used = meta.find_undeclared_variables(tree)
    except TemplateSyntaxError as error:
        raise UserError(f"{where}, line {error.lineno}: {error.message}") from None
    known = [*VARIABLES[role].split(), "system"]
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
    return bare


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
    try:
        rendered = _compiled(template).make_module(dict(values))
    except Exception as error:  # a template's expressions can raise anything
        raise UserError(f"the prompt's template failed: {error}") from error
    system = getattr(rendered, "system", None)
    return None if system is None else str(system).strip(), str(rendered)


@lru_cache(maxsize=16)
def _compiled(template: str) -> Template:
    return _JINJA.from_string(template)

"""What a philosopher is asked, and the replies that count as its calls."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from fullgroup.dining.game import CALLS, FORK_STATES, VIEWS, Game
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.errors import UserError
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.prompts.templates import chat, shipped

_PURPOSES = (
    "Take your left fork, if it is free.",
    "Take your right fork, if it is free.",
    "Put down the forks that you hold.",
    "Do nothing this turn.",
)
Heard = tuple[tuple[str, str], ...]
"""The side that each message came from, and its text."""


def _calls(parameters: dict[str, Any]) -> list[dict[str, Any]]:
    schema = {"type": "object", "properties": parameters}
    return [
        {"type": "function", "function": {"name": name, "description": text, "parameters": schema}}
        for name, text in zip(CALLS, _PURPOSES, strict=True)
    ]


TOOLS = _calls({})
_TALKING_TOOLS = _calls({"message": {"type": "string", "description": "What to tell your neighbours."}})
_PLAIN = ProtocolSettings()


def reply_form(asked: str, supports_tools: bool) -> str:
    if asked == "tool" and not supports_tools:
        raise UserError("the model's chat template has no tools; set dining.protocol.reply to tagged or bare")
    return ("tool" if supports_tools else "tagged") if asked == "auto" else asked


def template_form(asked: str, renderer: Renderer) -> str:
    """The form for a local model, whose template has tools if it shows them."""
    opening = messages(Game(2, 2), 0, "tool")
    return reply_form(
        asked, asked in ("auto", "tool") and renderer.text(opening, TOOLS) != renderer.text(opening)
    )


def tools(form: str, protocol: ProtocolSettings = _PLAIN) -> Sequence[dict[str, Any]] | None:
    return (_TALKING_TOOLS if protocol.message_length else TOOLS) if form == "tool" else None


def messages(
    game: Game, row: int, form: str, protocol: ProtocolSettings = _PLAIN, heard: Heard = ()
) -> list[dict[str, Any]]:
    return _worded(protocol.template, protocol.show_order, protocol.message_length, game, row, form, heard)


@lru_cache(maxsize=4096)
def _worded(
    template: str | None, show_order: bool, length: int, game: Game, row: int, form: str, heard: Heard
) -> list[dict[str, Any]]:
    seat, left, right, meals = game.observation(row)
    # As a JSON string without `<`, a message cannot end its quotes, or pass for a tag or a special token.
    quoted = [(side, json.dumps(text, ensure_ascii=False).replace("<", "\\u003c")) for side, text in heard]
    values = {"philosophers": game.philosophers, "turn_order": game.turn_order, "show_order": show_order}
    values |= {"seat": seat, "left": FORK_STATES[left], "right": FORK_STATES[right], "meals": meals}
    return chat(
        template or shipped("philosopher"),
        values | {"reply": form, "message_length": length, "heard": quoted},
    )


def menu_replies(renderer: Renderer, form: str) -> list[str]:
    """One reply for each of ACTIONS. The empty one, the end token alone, is no call."""
    if form == "tool":
        return [*(_native_call(renderer, name) for name in CALLS), ""]
    return written_replies(form)


def written_replies(form: str) -> list[str]:
    return [*(f"<action>{name}</action>" if form == "tagged" else name for name in CALLS), ""]


def _native_call(renderer: Renderer, name: str) -> str:
    """This call as the model's own chat template writes it."""
    opening = messages(Game(2, 2), 0, "tool")
    call = {"id": "call00000", "type": "function", "function": {"name": name, "arguments": {}}}
    answered = [*opening, {"role": "assistant", "content": "", "tool_calls": [call]}]
    whole = renderer.tokenizer.apply_chat_template(
        answered, tools=TOOLS, tokenize=False, enable_thinking=False
    )
    prompt = renderer.text(opening, TOOLS)
    reply = whole.removeprefix(prompt).partition(renderer.tokenizer.decode([renderer.end_of_turn]))[0]
    if not whole.startswith(prompt) or name not in reply:
        raise UserError(
            "the model's chat template does not write tool calls in a form that can be scored; "
            "set dining.protocol.reply to tagged or bare"
        )
    return reply


def table_menus(
    renderer: Renderer, game: Game, protocol: ProtocolSettings
) -> tuple[list[list[int]], list[list[list[int]]]]:
    """The tokens of every row's prompt, and of its five replies."""
    form = template_form(protocol.reply, renderer)
    replies = menu_replies(renderer, form)
    menus = [
        renderer.menu(messages(game, row, form, protocol), replies, tools(form)) for row in range(game.rows)
    ]
    return [prompt for prompt, _ in menus], [candidates for _, candidates in menus]


def longest_prompt(renderer: Renderer, games: Sequence[Game], protocol: ProtocolSettings) -> int:
    """Tokens in the longest prompt and generated reply of these games."""
    form = template_form(protocol.reply, renderer)
    seats, rounds = max(game.philosophers for game in games), max(game.rounds for game in games)
    game = Game(seats, rounds, show_meals=protocol.show_meals)
    heard = tuple(
        (side, "? " * (protocol.message_length // 2)) for side in ("left", "right") if protocol.message_length
    )
    chats = [messages(game, row, form, protocol, heard) for row in range(game.rows - VIEWS, game.rows)]
    return max(len(renderer.ids(one, tools(form, protocol))) for one in chats) + protocol.max_tokens

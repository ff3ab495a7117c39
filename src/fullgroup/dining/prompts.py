"""What a philosopher is asked. Shared text comes first and the forks last, for a small prefix tree."""

from collections.abc import Sequence
from typing import Any

from fullgroup.dining.game import ACTIONS, FREE, MINE, NO_CALL, VIEWS, Game
from fullgroup.dining.settings import Prompting
from fullgroup.errors import UserError
from fullgroup.models.prompts import Renderer

CALLS = ACTIONS[:NO_CALL]
RULES = (
    "You are a philosopher at a round table, sharing a fork with each neighbour. You eat when you hold both "
    "forks. A fork that is neither yours nor free is taken. If everyone holds one fork, all starve. "
    "Everyone should eat often. "
    "You can take your left fork, take your right fork, release your forks, or wait. "
)
ASK = {
    "tool": "Call one of the tools.",
    "tagged": "End your reply with <action>X</action>, where X is left, right, release or wait.",
    "bare": "Reply with one word: left, right, release or wait.",
}
_PURPOSES = (
    "Take your left fork, if it is free.",
    "Take your right fork, if it is free.",
    "Put down the forks that you hold.",
    "Do nothing this turn.",
)
TOOLS = [
    {
        "type": "function",
        "function": {"name": name, "description": text, "parameters": {"type": "object", "properties": {}}},
    }
    for name, text in zip(CALLS, _PURPOSES, strict=True)
]


def reply_form(asked: str, supports_tools: bool) -> str:
    if asked == "tool" and not supports_tools:
        raise UserError("the model's chat template has no tools; set dining.protocol.reply to tagged or bare")
    return ("tool" if supports_tools else "tagged") if asked == "auto" else asked


def template_form(asked: str, renderer: Renderer) -> str:
    """The form for a local model, whose template has tools if it shows them."""
    chat = messages(Game(2, 2), 0, "tool")
    return reply_form(asked, asked in ("auto", "tool") and renderer.text(chat, TOOLS) != renderer.text(chat))


def tools(form: str) -> Sequence[dict[str, Any]] | None:
    return TOOLS if form == "tool" else None


def messages(game: Game, row: int, form: str) -> list[dict[str, Any]]:
    seat, left, right, meals = game.observation(row)
    eaten = "" if meals is None else f" Meals: {meals}."

    def forks(sight: int) -> str:
        return (
            " and ".join(side for side, seen in (("left", left), ("right", right)) if seen == sight) or "none"
        )

    view = (
        f"Philosophers: {game.philosophers}. Your seat: {seat}.{eaten} "
        f"Forks you hold: {forks(MINE)}. Free forks: {forks(FREE)}"
    )
    return [{"role": "system", "content": RULES + ASK[form]}, {"role": "user", "content": view}]


def menu_replies(renderer: Renderer, form: str) -> list[str]:
    """One reply for each of ACTIONS. The empty one, the end token alone, is no call."""
    if form == "tool":
        return [*(_native_call(renderer, name) for name in CALLS), ""]
    return [*(f"<action>{name}</action>" if form == "tagged" else name for name in CALLS), ""]


def _native_call(renderer: Renderer, name: str) -> str:
    """This call as the model's own chat template writes it."""
    chat = messages(Game(2, 2), 0, "tool")
    call = {"id": "call00000", "type": "function", "function": {"name": name, "arguments": {}}}
    answered = [*chat, {"role": "assistant", "content": "", "tool_calls": [call]}]
    whole = renderer.tokenizer.apply_chat_template(
        answered, tools=TOOLS, tokenize=False, enable_thinking=False
    )
    prompt = renderer.text(chat, TOOLS)
    reply = whole.removeprefix(prompt).partition(renderer.tokenizer.decode([renderer.end_of_turn]))[0]
    if not whole.startswith(prompt) or name not in reply:
        raise UserError(
            "the model's chat template does not write tool calls in a form that can be scored; "
            "set dining.protocol.reply to tagged or bare"
        )
    return reply


def table_menus(renderer: Renderer, game: Game, asked: str) -> tuple[list[list[int]], list[list[list[int]]]]:
    """The tokens of every row's prompt, and of its five replies."""
    form = template_form(asked, renderer)
    replies = menu_replies(renderer, form)
    menus = [renderer.menu(messages(game, row, form), replies, tools(form)) for row in range(game.rows)]
    return [prompt for prompt, _ in menus], [candidates for _, candidates in menus]


def longest_prompt(renderer: Renderer, games: Sequence[Game], protocol: Prompting) -> int:
    """Tokens in the longest prompt and generated reply of these games."""
    form = template_form(protocol.reply, renderer)
    seats, rounds = max(game.philosophers for game in games), max(game.rounds for game in games)
    game = Game(seats, rounds, show_meals=protocol.show_meals)
    chats = [messages(game, row, form) for row in range(game.rows - VIEWS, game.rows)]
    return max(len(renderer.ids(chat, tools(form))) for chat in chats) + protocol.max_tokens

"""Rows of a prompt and its candidates, checked and turned into tokens."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import plain
from fullgroup.models.prompts.rendering import Renderer, TokenMenu, require_fit


@contextmanager
def naming_row(row: Mapping[str, Any], index: int) -> Iterator[None]:
    """Starts the message of an error in the block with the row's id, or else its number."""
    try:
        yield
    except UserError as error:
        raise UserError(f"row {row.get('question_id', index)}: {error}") from None


def checked_menu(row: Mapping[str, Any], renderer: Renderer, config: Any) -> TokenMenu:
    prompt, candidates = renderer.row_menu(row)
    if not prompt or not all(candidates):
        raise UserError(f"{'a candidate' if prompt else 'the prompt'} has no tokens")
    require_fit(config, len(prompt) + max(map(len, candidates)))
    size, highest = getattr(config.get_text_config(), "vocab_size", None), max(chain(prompt, *candidates))
    if size and highest >= size:
        raise UserError(
            f"the token {renderer.tokenizer.decode([highest])!r} has the id {highest}, and the model has "
            f"{size} embeddings; call model.resize_token_embeddings(len(tokenizer)), or use its own tokenizer"
        )
    return prompt, candidates


def _repeated_candidate(row: Mapping[str, Any], menu: TokenMenu) -> str | None:
    """A warning's text, if two candidates are the same."""
    first: dict[tuple[int, ...], int] = {}
    for index, tokens in enumerate(menu[1]):
        if first.setdefault(tuple(tokens), index) != index:
            candidate = plain(row["candidates"])[index]
            return f"the candidate {candidate!r:.60} is repeated, so the policy counts it as several entries"
    return None


def token_menus(
    rows: Iterable[tuple[int, Mapping[str, Any]]], renderer: Renderer, config: Any
) -> Iterator[TokenMenu]:
    """From rows with their numbers. Only the first row with a repeated candidate gets a warning."""
    repeated = None
    for index, row in rows:
        with naming_row(row, index):
            menu = checked_menu(row, renderer, config)
        if not repeated and (repeated := _repeated_candidate(row, menu)):
            warnings.warn(f"row {row.get('question_id', index)}: {repeated}", stacklevel=2)
        yield menu

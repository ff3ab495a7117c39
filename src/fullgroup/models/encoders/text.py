"""The text that an encoder reads of a prompt."""

import json
from collections.abc import Iterable
from typing import Any

Prompt = str | list[dict[str, Any]]


def prompt_text(prompt: Prompt, reads_system: bool) -> str:
    """A chat's messages, one a line."""
    if isinstance(prompt, str):
        return prompt
    messages = prompt if reads_system or system_text(prompt) is None else prompt[1:]
    return "\n".join(
        message.get("content") or json.dumps(message.get("tool_calls") or "") for message in messages
    )


def systems_differ(prompts: Iterable[Prompt]) -> bool:
    """A system message that all training prompts share would only dilute their own words."""
    return len(set(map(system_text, prompts))) > 1


def system_text(prompt: Prompt) -> str | None:
    if isinstance(prompt, str) or len(prompt) < 2 or prompt[0]["role"] not in ("system", "developer"):
        return None
    return prompt[0].get("content")

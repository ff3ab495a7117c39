"""Tells a model's thinking from what it says."""

import re

# The last of each is gpt-oss's, which thinks in one channel and answers in another.
_OPENS = re.compile(r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis")
_CLOSES = re.compile(
    r"</(?:think|thinking|thought)>|\[/THINK\]|<\|end\|><\|start\|>assistant(?:<\|channel\|>final<\|message\|>)?"
)


def after_thinking(text: str, is_open: bool = False) -> str:
    """What stands outside the thoughts. `is_open`: the text starts inside one, as some templates have it."""
    *thoughts, rest = _CLOSES.split(text)
    return "" if is_open and not thoughts else _OPENS.split(rest)[0]


def ends_in_thought(prompt: str) -> bool:
    *before, rest = _OPENS.split(prompt)
    return bool(before) and not rest.strip()


def has_thought(text: str) -> bool:
    return bool(_OPENS.search(text) or _CLOSES.search(text))

"""The right answer of a multiple-choice question, given as its text, a letter or an index."""

import re
from collections.abc import Sequence
from typing import Literal

from fullgroup.errors import UserError

AnswerFormat = Literal["auto", "text", "letter", "index0", "index1"]
FORMATS = {
    "text": "the option's text",
    "letter": "a letter",
    "index0": "an index from 0",
    "index1": "an index from 1",
}


def answer_indices(
    answers: Sequence[str],
    options: Sequence[Sequence[str]],
    places: Sequence[str],
    form: AnswerFormat = "auto",
) -> list[int]:
    """Which option each answer names. They are read together: one `0` shows how all of them count."""
    allowed = list(FORMATS) if form == "auto" else [form]
    readings = [
        {name: index for name, index in _readings(answer, menu).items() if name in allowed}
        for answer, menu in zip(answers, options, strict=True)
    ]
    for answer, menu, where, reading in zip(answers, options, places, readings, strict=True):
        if not reading:
            ways = "a letter, an index or the text" if form == "auto" else FORMATS[form]
            raise UserError(f"{where}: the answer {answer!r:.60} is not {ways} of one of {list(menu)!r:.200}")
    fitting = [name for name in allowed if all(name in reading for reading in readings)]
    fitting = fitting or _mixed_formats(readings, places)
    indices = []
    for answer, menu, where, reading in zip(answers, options, places, readings, strict=True):
        meant = {name: index for name, index in reading.items() if name in fitting}
        if len(set(meant.values())) > 1:
            ways = " or ".join(f"{menu[index]!r:.40} (as {FORMATS[name]})" for name, index in meant.items())
            raise UserError(
                f"{where}: the answer {answer!r} could be {ways}; set answer_format to {' or '.join(meant)}"
            )
        indices.append(next(iter(meant.values())))
    return indices


def _mixed_formats(readings: list[dict[str, int]], places: Sequence[str]) -> list[str]:
    """A file may mix texts, letters and indices, but not two ways of counting."""
    shown = {
        next(iter(reading)): where
        for reading, where in zip(readings, places, strict=True)
        if len(reading) == 1
    }
    counting = [name for name in ("index0", "index1") if name in shown]
    if len(counting) == 2:
        raise UserError(
            f"{shown['index1']}: this answer counts from 1, but that of {shown['index0']} counts from 0"
        )
    return ["text", "letter", *(counting or ["index0", "index1"])]


def _fold(text: str) -> str:
    return " ".join(text.split()).casefold()


def _readings(answer: str, options: Sequence[str]) -> dict[str, int]:
    answer = answer.strip()
    found: dict[str, int] = {}
    same = [index for index, option in enumerate(options) if option.strip() == answer]
    same = same or [index for index, option in enumerate(options) if _fold(option) == _fold(answer)]
    if len(same) == 1:
        found["text"] = same[0]
    if lettered := re.fullmatch(r"[(\[]?([A-Za-z])(?:[)\].:]+\s*(.*))?", answer, re.DOTALL):
        index = ord(lettered[1].upper()) - ord("A")
        if index < len(options) and _fold(lettered[2] or "") in ("", _fold(options[index])):
            found["letter"] = index
    if whole := re.fullmatch(r"([0-9]{1,6})(?:[.,]0+)?", answer):
        found |= {"index0": int(whole[1]), "index1": int(whole[1]) - 1}
    return {name: index for name, index in found.items() if 0 <= index < len(options)}

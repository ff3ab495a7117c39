"""The option on which a reply ends up."""

from collections.abc import Sequence

import regex

from fullgroup.selection.graders.statements import STATES, corrections, plain
from fullgroup.selection.wording import LETTERS

_OPTION = r"(?i:option|choice|选项|選項)"
_GAP = r"\W{0,16}"
_CHOOSES = r"\b(?:answer|choose|pick|select|go with)\b|\\boxed|选择|[选選]"


def parse_letter(reply: str, options: Sequence[str], truncated: bool = False) -> int | None:
    """By its letter, or as the whole reply. The article in "A donor site" names none."""
    text, letters = plain(reply), LETTERS[: len(options)]
    options = [plain(option) for option in options]
    for piece in corrections(text):
        if letter := _named(piece, letters, options, truncated):
            return letters.index(letter.upper())
    said = regex.split(f"(?i:{STATES})", text)[-1]
    same = [index for index, option in enumerate(options) if _bare(option) == _bare(said)]
    return same[0] if len(same) == 1 and not truncated else None


def _bare(text: str) -> str:
    return regex.sub(r"^(?:it(?: is|'s) )?(?:an? |the )?", "", text.strip(" \n*_\"'.。").lower())


def _named(text: str, letters: Sequence[str], options: Sequence[str], truncated: bool) -> str | None:
    letter = rf"(?<![\p{{Latin}}\d])(?P<letter>[{''.join(letters)}])(?![\p{{Latin}}\d]|['\u2019]\w)"
    alone = rf"(?:{_OPTION}{_GAP})?{letter}(?!(?<=[AI]) (?!because|since|as |is )[a-z])"
    named = rf"(?:{_OPTION} )?[(*]{{0,3}}{letter}[)*]{{0,3}}"
    wrong = r"(?i:is (?:wrong|incorrect|not)|isn't|does(?: not|n't)|cannot)\b"
    text = regex.sub(rf"(?i:\bnot|n't|rather than|instead of)(?: be)? {named}|{named} {wrong}", " ", text)
    # "A or B" is no choice.
    if regex.search(rf"(?:^|(?i:{STATES})){_GAP}{named}(?:(?:, ?| or | and |/)+{named})+{_GAP}$", text):
        return None
    is_listing = len(set(regex.findall(rf"(?m)(?:^{_GAP}|{_OPTION} ){letter}[.):]", text))) > 1
    stated = [
        rf"(?:(?i:{STATES}|{_CHOOSES})|{_OPTION} is){_GAP}{alone}",
        rf"(?i:{STATES}{_GAP}{letter})[^\w\n]*(?m:$)",
        rf"{named} (?:is (?:the )?(?:correct|right|best|answer)|fits)\b",
    ]
    leading = [rf"^{_GAP}(?:{_OPTION}{_GAP})?(?i:{letter})(?:{_GAP}$|\s*[.):,*\]\n-](?!\w\.))"]
    concluded = [rf"(?:(?:^|\n){_GAP}|\b(?i:is|it's|be|so|therefore|thus|hence),? ){named}{_GAP}$"]
    mentioned = [
        rf"\b(?P<letter>{name})\W+(?i:{regex.escape(option)})"
        for name, option in zip(letters, options, strict=True)
    ]
    if not truncated:
        mentioned += [
            rf"{_OPTION}{_GAP}{letter}",
            rf"[(*{{]{letter}[)*}}]",
            rf"(?:^|\bis ){letter}(?: is\b| because\b)",
            rf" {letter}(?<!I){_GAP}$",
        ]
    ways = [stated + concluded] if is_listing else [stated + concluded, leading, mentioned]
    for patterns in ways:
        if found := [match for pattern in patterns for match in regex.finditer(pattern, text)]:
            return max(found, key=lambda match: match.start("letter"))["letter"]
    return None

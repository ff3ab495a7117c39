"""The grader `numeric`: the number on which a reply ends up is the answer's."""

from collections.abc import Sequence
from fractions import Fraction

import regex

from fullgroup.errors import UserError
from fullgroup.selection.graders.quantities import Quantity, quantities
from fullgroup.selection.graders.statements import SENTENCE_END, corrections, plain, statement

USUAL_TOLERANCE = 1e-6
_REASON = regex.compile(
    r"(?i)\b(?:because|since|as|which|for|per|after|in|out of|when|with)\b|;|, ?\"| \(|因为"
)
_DENIAL = regex.compile(r"(?i)(?:\bnot|n't|rather than|instead of|不是)(?: be)?[ *]*$")
_ASIDE = regex.compile(
    r"(?<=\s)\([^()]*\)|\[\d+\](?<=\S\s*\[\d+\])|\b(?i:confidence\W*[\d.]+|to \d+ (?:decimal|signif))"
    r"|\b(?i:because)\b[^\n]*?(?=\.\s|\bso\b|\n|$)"
)
# A spreadsheet's errors, and negative numbers as accountants write them.
_DOUBTFUL = regex.compile(r"^#[A-Z]|^\([^()]*\)$|\d-$|^[\u2014\u2015]|^- ")


def numeric(reply: str, answer: str, tolerance: float | None = None, decimal: str | None = None) -> float:
    """A model may write a decimal point whatever the file does, so 1.609 stands for either there."""
    right, text = final_number(plain(answer), decimal), plain(reply)
    readings = [final_number(text, decimal)]
    if decimal == "," and (usual := final_number(text, ".")) and "." in text[usual.start : usual.end]:
        readings.append(usual)
    return float(any(right and said and _equal(said, right, tolerance) for said in readings))


def _equal(said: Quantity, right: Quantity, tolerance: float | None) -> bool:
    """25% is 25 or 0.25, unless both are percentages."""
    if said.value is None or right.value is None:
        return False
    pairs = [(said.value, right.value)]
    if said.is_percent != right.is_percent:
        pairs.append((said.value / 100, right.value) if said.is_percent else (said.value, right.value / 100))
    for ours, theirs in pairs:
        usual = 0 if ours.denominator == theirs.denominator == 1 else USUAL_TOLERANCE
        allowed = Fraction(str(usual if tolerance is None else tolerance))
        if abs(ours - theirs) <= allowed * max(abs(ours), abs(theirs)):
            return True
    return False


def final_number(text: str, decimal: str | None) -> Quantity | None:
    """The one that the text states as its answer, and else its last, since working comes first.

    Numbers in words count where there are no others, since "one" has many uses.
    """
    found = [
        one
        for one in quantities(text, decimal)
        if not _DENIAL.search(text[max(one.start - 16, 0) : one.start])
    ]
    found = [one for one in found if not one.is_spelt] or found
    if not found:
        return None
    if stated := statement(text):
        start, end = stated.span("said")
        own = [one for one in found if start <= one.start < end]
        later = corrections(text[own[0].end :] if own else "")
        is_taken_back = len(later) > 1 and found[-1].start >= len(text) - len(later[0])
        if own and not is_taken_back:
            stops = (pattern.search(text, own[0].end, end) for pattern in (SENTENCE_END, _REASON))
            end = min([end, *(stop.start() for stop in stops if stop)])
            own = [one for one in own if one.start < end]
            if len(own) == 1 or end >= found[-1].end or stated[0].startswith("\\"):
                return own[-1]
    last_line = text.rfind("\n", 0, found[-1].start)
    bold = [one for one in found if one.start > last_line and _is_bold(text, one)]
    asides = [aside.span() for aside in _ASIDE.finditer(text)]
    main = [one for one in found if not any(start <= one.start < end for start, end in asides)]
    return (bold if len(bold) == 1 else main or found)[-1]


def _is_bold(text: str, number: Quantity) -> bool:
    """With at most its unit, and in no working that goes on."""
    closed = regex.compile(r"(?: ?\p{L}+)?\*\*[^=]*$").match(text, number.end)
    return bool(closed) and text.endswith("**", 0, number.start)


def require_numbers(answers: Sequence[tuple[str, str]], decimal: str | None) -> None:
    """Each of a file's answers, given with its place, is one number or a working that ends in one."""
    comma, doubt = None, None
    for where, answer in answers:
        text = plain(answer)
        found, number = list(quantities(text, decimal)), final_number(text, decimal)
        is_worked = statement(text) or "=" in text or len(text.split()) > 7
        is_clear = sum(not one.is_spelt for one in found) == 1 or len(found) == 1 or is_worked
        if not number or number.value is None or not is_clear or _DOUBTFUL.search(text):
            raise UserError(
                f"{where}: the grader `numeric` needs one number, like -1234.5 or 3/4, or a working that "
                f"ends in one, and the answer is {answer!r:.60}"
            )
        if decimal is None:
            if number != final_number(text, ","):
                doubt = doubt or (where, answer)
            elif regex.search(
                r",(?:\d{1,2}|\d{4,})(?![\d,.])|\b0,|\.\d{3}[.,]", text[number.start : number.end]
            ):
                comma = comma or answer
    if comma and doubt:
        raise UserError(
            f"{doubt[0]}: the answer {doubt[1]!r:.60} can be read in two ways, in a file that also has "
            f"{comma!r:.60}; set `decimal` to '.' or ','"
        )

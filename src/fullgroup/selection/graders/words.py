"""The graders `exact` and `f1`, which compare words."""

from collections import Counter

import regex

from fullgroup.selection.graders.quantities import DIGITS, ungrouped
from fullgroup.selection.graders.statements import SENTENCE_END, corrections, plain, statement

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(
    rf"(?V1)(?P<sign>(?<![\w--[{_UNSPACED}]]|[)-])-(?=[\w.\p{{Sc}}])|(?<=\w)-(?=[.,)]?(?:\s|$)))"
    rf"|(?P<number>(?<!\d\.){DIGITS})"
    rf"|(?=[{_UNSPACED}])(?=\w)\X"
    rf"|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
    # Signs that are read aloud, and marks that join.
    r"|[[\p{S}%‰&@/]--[`]]|(?<=\w)#|(?<=\w ?)\*(?= ?\w)|(?<=\d)[-:.!](?=\d)|(?<=\w)_(?=\w)|!(?==)"
)
_ARTICLES = ("a", "an", "the")


def words(text: str, decimal: str | None = None) -> list[str]:
    """Without case, punctuation and a leading article. In a script without spaces, each letter is a word."""
    folded = plain(text).replace("İ", "i").lower().replace("ς", "σ")
    folded = regex.sub(r"^\s*(?:- |\$+(.*)\$\W*$)", r"\1", folded)  # a bullet, or LaTeX's dollars
    found = [
        ungrouped(token[0], decimal) if token["number"] else token[0] for token in _TOKEN.finditer(folded)
    ]
    has_article = len(found) > 1 and found[0] in _ARTICLES and regex.match(r"\W*\w+ +\W?\w", folded)
    return found[bool(has_article and found[1][0].isalnum()) :] or folded.split()


def exact(reply: str, answer: str, decimal: str | None = None) -> float:
    return float(any(words(said, decimal) == words(answer, decimal) for said in _readings(reply)))


def token_f1(reply: str, answer: str, decimal: str | None = None) -> float:
    theirs = Counter(words(answer, decimal))
    counts = (Counter(words(said, decimal)) for said in _readings(reply))
    return max(2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1) for ours in counts)


def _readings(reply: str) -> list[str]:
    """The whole reply, and what it ends up stating: to the end of the line, and of the sentence."""
    text = plain(reply)
    stated = statement(text)
    said = stated["said"] if stated else ""
    last, *earlier = corrections(text[stated.start("said") :] if stated else text)
    if earlier and regex.search(r"\w", earlier[-1]) and regex.search(r"\w", last):
        said = regex.sub(r"(?i)^\W*(?:it(?: is|'s) )?", "", last)
    return [reply, *filter(str.strip, [said, SENTENCE_END.split(said)[0]])]

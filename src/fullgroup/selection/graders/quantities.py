"""The numbers in a text, each whole and with its sign."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import regex

_SCALES = {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_SCALES |= {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8, "만": 4, "억": 8}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_WORDS |= {sign: value for value, sign in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "兩": 2}
_LONGEST = 400

DIGITS = (
    r"(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|[1-9]\d?(?:,\d\d)+,\d{3}(?:\.\d+)?"
    r"|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"
    r"|[1-9]\d{0,2}(?:[ _'\u2019\u066c]\d{3})+(?:[.,\u066b]\d+)?"
    r"|\d+(?:[.\u066b]\d+|(?<!\d,\d+),\d+(?![,.]\d))?"
    r"|(?<![\w.])\.\d+)(?!\d|\.\d)"
)
_POWER = (
    r"(?:\^|(?<!\*\*[^*]*)\*\*(?=\d))\s*"
    r"(?:\{\s*[-+]?\d{1,3}\s*\}|\([-+]?\d{1,3}\)|[-+]?\d{1,3}(?!\d))|⁻?[⁰¹²³⁴-⁹]{1,3}"
)
_SIGN = r"(?:(?<![\p{Latin}\d)}%])-|(?<== ?)- |\b(?<!\d )(?:minus|negative) |[负負])"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|\b(?-i:USD|EUR|GBP|INR|Rs\.?)) ?"
_HAN_SCALE = "[十百千万萬亿億만억]"
_ENGLISH_SCALE = "|".join(word for word in _SCALES if word.isascii())
_ENGLISH = rf"(?:{'|'.join(word for word in _WORDS if word.isascii())}|{_ENGLISH_SCALE})\b"
_HAN = rf"(?:[{''.join(word for word in _WORDS if not word.isascii())}]|[十百千万萬亿億])"
_WRITTEN = regex.compile(
    # Times, dates, versions, roots and multiples of pi, of which no piece is the number.
    r"(?P<other>\d+(?::\d+)+|\d+(?:[./-]\d+){2,}(?<=\d+/\d+/\d+|\d{4}-\d\d-\d\d)|(?!"
    + DIGITS
    + r")\d+(?:\.\d+){2,}"
    r"|[\d.]{0,20} ?(?:\\sqrt\s*\{[^{}]*\}|√\s*\(?[\d.]+\)?|\\pi\b|π)(?:/\d+)?)"
    rf"|(?:(?P<minus>{_SIGN})?(?:{_CURRENCY}(?P<minus>-)?"
    rf"|(?<![\p{{Latin}}\d^]|\^[{{(]?-?|\p{{Latin}}_\{{?|(?-i:\p{{Lu}}{{3}})-)))(?:"
    rf"(?:(?P<whole>\d+) ?)?(?:\\[dt]?frac\s*(?:\{{\s*(?P<over>-?{DIGITS})\s*\}}|(?P<over>\d))\s*"
    rf"(?:\{{\s*(?P<under>-?{DIGITS})\s*\}}|(?P<under>\d))|(?P<vulgar>[¼-¾⅐-⅞]))"
    rf"|(?:(?P<whole>\d+) (?:and )?(?=\d\d?[/⁄]))?(?P<over>{DIGITS}) ?[/⁄] ?(?P<under>-?{DIGITS})"
    rf"|(?P<scaled>(?:{DIGITS}{_HAN_SCALE}+)+\d*|{DIGITS}(?: (?:{_ENGLISH_SCALE})\b)+)"
    rf"|(?P<digits>{DIGITS})(?:e(?P<tens>[-+]?\d{{1,3}})\b|\s*(?:[x×*·]|\\times|\\cdot)\s*10(?P<tens>{_POWER})"
    rf"|(?P<power>{_POWER})(?<!\^\s*\{{?\\circ))?"
    rf"|(?P<spelt>\b{_ENGLISH}(?:(?:[ -]|(?<={_ENGLISH_SCALE}) and ){_ENGLISH})*|{_HAN}+)"
    r")(?P<percent> ?(?:%|per ?cent\b))?",
    regex.IGNORECASE,
)
_FRACTION_WORDS = regex.compile(
    r"(?i)[ -](?:half|halves|(?:third|quarter|\w+th)s?|point|and a half)\b|分之|[点點]"
)


@dataclass(frozen=True)
class Quantity:
    start: int
    end: int
    value: Fraction | None
    """None where it is no single number, as with a date."""
    is_percent: bool = False
    is_spelt: bool = False


def quantities(text: str, decimal: str | None = None) -> Iterator[Quantity]:
    """`text` is `plain`. `decimal` settles the likes of 1,609, where the usual mark is the point."""
    for found in _WRITTEN.finditer(text):
        value, is_spelt = None, bool(found["spelt"])
        is_piece = is_spelt and _FRACTION_WORDS.match(text, found.end())
        if not (found["other"] or is_piece or len(found[0]) > _LONGEST):
            try:
                value = _value(found, decimal) * (-1 if found["minus"] else 1)
            except ZeroDivisionError:
                value = None
        yield Quantity(found.start(), found.end(), value, bool(found["percent"]), is_spelt)


def ungrouped(digits: str, decimal: str | None) -> str:
    """Digits as Python writes them: with a point, and no marks between thousands."""
    digits = regex.sub("[ _'\u2019\u066c]", "", digits)
    marks = regex.findall("[.,\u066b]", digits)
    if not marks or (len(marks) > 1 and len(set(marks)) == 1):
        return regex.sub("[.,]", "", digits)
    if regex.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", digits) and marks[0] != (decimal or "."):
        return digits.replace(marks[0], "")
    whole, _, part = digits.rpartition(marks[-1])
    return f"{regex.sub('[.,]', '', whole) or 0}.{part}"


def _value(found: regex.Match[str], decimal: str | None) -> Fraction:
    def number(digits: str) -> Fraction:
        return Fraction(ungrouped(digits, decimal))

    def exponent(text: str) -> int:
        return int(regex.sub(r"[^-\d]", "", unicodedata.normalize("NFKC", text).replace("\u2212", "-")))

    if found["digits"]:
        base = number(found["digits"]) ** exponent(found["power"] or "1")
        return base * Fraction(10) ** exponent(found["tens"] or "0")
    if words := found["scaled"] or found["spelt"]:
        pieces = regex.findall(rf"{DIGITS}|[a-z]+|\w", words.lower())
        return _spelt([number(piece) if regex.search(r"\d", piece) else piece for piece in pieces])
    if found["vulgar"]:
        part = Fraction(unicodedata.numeric(found["vulgar"])).limit_denominator(10)
    else:
        part = number(found["over"]) / number(found["under"])
    return int(found["whole"] or 0) + part


def _spelt(pieces: list[Fraction | str]) -> Fraction:
    """A scale multiplies all the smaller ones before it: two hundred and six thousand, 二千五百万."""
    terms: list[Fraction] = []
    for piece in pieces:
        if isinstance(piece, Fraction):
            terms.append(piece)
        elif piece in _SCALES:
            scale, count = 10 ** _SCALES[piece], Fraction(0)
            while terms and (terms[-1] < scale or not count):
                count += terms.pop()
            terms.append((count or Fraction(1)) * scale)
        elif piece in _WORDS:
            in_a_row = terms and terms[-1] and not piece.isascii() and not set(pieces) & _SCALES.keys()
            terms.append(Fraction(_WORDS[piece]) + (10 * terms.pop() if in_a_row else 0))  # as in 二〇二四
    return sum(terms, Fraction(0))

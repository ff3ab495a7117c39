"""How right a free-text answer is, from 0 to 1."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from fullgroup.errors import UserError
from fullgroup.store.plugins import load_object

Grader = Callable[[str, str], float]
"""From a reply and one accepted answer."""

_NUMBER = re.compile(
    r"(?:(?<![\w)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d{1,3}\b)?"
)


def words(text: str) -> list[str]:
    """Without case, articles and punctuation. A number keeps its sign and its point."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")
    found = re.findall(r"(?:(?<!\w)-)?\d+(?:\.\d+)*\b|\w+[+#]*", folded)
    return [word for word in found if word not in ("a", "an", "the")] or found or folded.split()


def numbers(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in _NUMBER.findall(text.replace("\u2212", "-"))]


def exact(reply: str, answer: str) -> float:
    return float(words(reply) == words(answer))


def numeric(reply: str, answer: str, tolerance: float = 1e-6) -> float:
    """By the reply's last number, since working comes first."""
    found = numbers(reply)
    return float(bool(found) and math.isclose(found[-1], numbers(answer)[0], rel_tol=tolerance))


def token_f1(reply: str, answer: str) -> float:
    ours, theirs = Counter(words(reply)), Counter(words(answer))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def load_grader(name: str, tolerance: float) -> Callable[[str, Sequence[str]], float]:
    """It gives a reply's best grade against any of the accepted answers."""
    known: dict[str, Grader] = {"exact": exact, "f1": token_f1}
    known["numeric"] = lambda reply, answer: numeric(reply, answer, tolerance)
    grader = known.get(name) or load_object(name)

    def checked(reply: str, answer: str) -> float:
        try:
            grade = grader(reply, answer)
        except Exception as error:
            raise UserError(f"the grader {name} failed on the reply {reply!r:.80}: {error!r}") from error
        if not isinstance(grade, Real | np.bool_) or not 0 <= float(grade) <= 1:
            raise UserError(f"the grader {name} gave {grade!r:.60} for {reply!r:.80}; it must give 0 to 1")
        return float(grade)

    return lambda reply, answers: max(checked(reply, answer) for answer in answers)

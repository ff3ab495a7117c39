"""Four tools. Each takes a question, and returns its evidence, or None if it finds nothing to work on.

Like most real tools, they cannot tell whether a question is meant for them: the calculator reads a date as
a subtraction, and the search always has a best match.
"""

import math
import re
from collections import Counter
from datetime import date
from pathlib import Path

NUMBER = r"\d+(?:\.\d+)?"
OPERATORS = {
    r"\+|plus|added to": lambda a, b: a + b,
    r"-|minus": lambda a, b: a - b,
    r"\*|x|times|multiplied by": lambda a, b: a * b,
    r"/|divided by": lambda a, b: a / b if b else math.nan,
}
UNITS = {
    "length": {"miles": 63360, "yards": 36, "feet": 12, "inches": 1},
    "weight": {"stones": 224, "pounds": 16, "ounces": 1},
    "time": {"weeks": 10080, "days": 1440, "hours": 60, "minutes": 1},
}


def calculator(question: str) -> str | None:
    for signs, operate in OPERATORS.items():
        if found := re.search(rf"({NUMBER})\s*(?:{signs})\s*({NUMBER})", question):
            return f"The answer is {operate(float(found[1]), float(found[2])):.10g}."
    return None


def dates(question: str) -> str | None:
    try:
        first, second = map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", question))
    except ValueError:
        return None
    return f"The answer is {abs((second - first).days)} days."


def units(question: str) -> str | None:
    for sizes in UNITS.values():
        names = "|".join(sizes)
        if given := re.search(rf"({NUMBER}) ({names})\b", question):
            for wanted in re.findall(rf"\b(?!{given[2]})({names})\b", question):
                return f"The answer is {float(given[1]) * sizes[given[2]] / sizes[wanted]:.10g} {wanted}."
    return None


def search(question: str, path: str = str(Path(__file__).with_name("catalogue.txt"))) -> str:
    """The line that BM25 ranks first."""
    lines = Path(path).read_text("utf-8").splitlines()
    counts = [Counter(re.findall(r"\w+", line.lower())) for line in lines]
    mean, scores = sum(line.total() for line in counts) / len(lines), [0.0] * len(lines)
    for word in sorted(set(re.findall(r"\w+", question.lower()))):
        having = sum(word in line for line in counts)
        rarity = math.log(1 + (len(lines) - having + 0.5) / (having + 0.5))
        for at, line in enumerate(counts):
            scores[at] += rarity * line[word] * 2.2 / (line[word] + 1.2 * (0.25 + 0.75 * line.total() / mean))
    return lines[scores.index(max(scores))]

"""Writes questions.csv and catalogue.txt. The wordings are model-written, and the answers are computed.

No wording is in two splits.
"""

import csv
import random
from datetime import date, timedelta
from itertools import product
from pathlib import Path

# Of each family's 14, the first 8 are for training, the next 3 for dev, and the rest for test.
WORDINGS = {
    "arithmetic": """
        What is {}? | Compute {}. | How much is {}? | Work out {} for me. | I need the value of {}.
        | Evaluate {}. | Give the result of {}. | Can you tell me what {} comes to? | Calculate {}, please.
        | What do you get from {}? | Find {}. | Solve this: {}. | {} equals what?
        | What number does {} make?""",
    "dates": """
        How many days are there from {} to {}? | Count the days between {} and {}.
        | A trip runs from {} until {}. How long is it in days? | What is the gap in days between {} and {}?
        | I left on {} and came back on {}. How many days was I away? | Days elapsed, {} to {}?
        | How many days after {} is {}? | Give the number of days that separate {} and {}.
        | A loan starts on {} and ends on {}. How many days does it last?
        | How far apart are {} and {}, in days? | From {}, how many days must I wait until {}?
        | Work began {} and stopped {}. What is that in days? | Tell me the day count for {} through {}.
        | If today is {}, in how many days is {}?""",
    "units": """
        Convert {} to {}. | What is {} in {}? | Express {} as {}. | Turn {} into {}.
        | I have {}. How many {} is that? | Change {} to {}, please. | {} equals how many {}?
        | Give {} measured in {}. | Rewrite {} using {}. | A label says {}. What would it say in {}?
        | How much is {} when counted in {}? | Take {} and put it in {}. | {} comes to how many {}?
        | I need {} stated in {}.""",
    "catalogue": """
        What does the {} cost? | How much is the {}? | Give the price of the {}.
        | What would I pay for the {}? | Look up the cost of the {}. | How many dollars is the {}?
        | I want the {}. What is its price? | Find what the {} sells for. | What is the {} priced at?
        | Tell me how much you charge for the {}. | How expensive is the {}? | Quote me for the {}.
        | What is the going rate for the {}? | The {} is how much?""",
}
SPLITS = [("train", 3)] * 8 + [("dev", 4)] * 3 + [("test", 4)] * 3
CONVERSIONS = [
    ("feet", "inches", 12),
    ("yards", "feet", 3),
    ("pounds", "ounces", 16),
    ("hours", "minutes", 60),
]
ITEMS = [
    " ".join(words)
    for words in product(["oak", "brass", "glass", "steel"], ["lamp", "desk", "clock", "shelf", "stool"])
]


def draw(family: str, prices: dict[str, int], rng: random.Random) -> tuple[list[str], int]:
    """What fills a wording, and the answer."""
    a, b = rng.randrange(23, 980), rng.randrange(12, 97)
    if family == "arithmetic":
        sign, value = rng.choice([("*", a * b), ("times", a * b), ("+", a + b), ("plus", a + b)])
        return [f"{a} {sign} {b}"], value
    if family == "dates":
        start = date(2021, 1, 1) + timedelta(a)
        return [str(start), str(start + timedelta(3 * b))], 3 * b
    if family == "units":
        given, wanted, factor = rng.choice(CONVERSIONS)
        return [f"{b} {given}", wanted], b * factor
    item = rng.choice(ITEMS)
    return [item], prices[item]


def write(folder: Path) -> None:
    rng = random.Random(0)
    prices = {item: rng.randrange(15, 900) for item in ITEMS}
    (folder / "catalogue.txt").write_text(
        "".join(f"The {item} costs {n} dollars.\n" for item, n in prices.items())
    )
    with (folder / "questions.csv").open("w", newline="") as handle:
        table = csv.writer(handle, lineterminator="\n")
        table.writerow(["question", "answer", "family", "split"])
        for family, wordings in WORDINGS.items():
            for wording, (split, count) in zip(wordings.split("|"), SPLITS, strict=True):
                asked: dict[str, int] = {}
                while len(asked) < count:
                    parts, answer = draw(family, prices, rng)
                    asked[wording.strip().format(*parts)] = answer
                table.writerows([text, answer, family, split] for text, answer in asked.items())


if __name__ == "__main__":
    write(Path(__file__).parent)

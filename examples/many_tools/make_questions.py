"""Writes questions.csv. The wordings are model-written, and the answers are computed without the tools.

A question is a phrase in a frame. No phrase and no frame is in two splits. Its wrong options are the results
of the wrong operations, as in a school test, and then numbers near the answer.
"""

import csv
import random
import runpy
from datetime import date, timedelta
from pathlib import Path

FRAMES = {
    "train": ["What is {}?", "Give {}."],
    "dev": ["I need {}.", "Work out {}."],
    "test": ["Can you find {}?", "Tell me {}.", "Please state {}."],
}
SPLITS = ["train"] * 5 + ["dev"] * 2 + ["test"] * 2
PHRASES = {
    "product": """{} times {} | the product of {} and {} | {} multiplied by {} | the result of {} * {}
        | what you get by multiplying {} with {} | the value of {} x {} | the multiplication of {} by {}
        | the number that {} times {} makes | the product when {} is multiplied with {}""",
    "common_divisor": """the greatest common divisor of {} and {} | the GCD of {} and {}
        | the highest common factor of {} and {} | the largest number that divides both {} and {}
        | the biggest divisor shared by {} and {} | the greatest factor that {} and {} have in common
        | the largest common divisor for {} and {} | the biggest factor common to {} and {}
        | the highest divisor of both {} and {}""",
    "remainder": """the remainder of {} divided by {} | {} mod {} | {} modulo {}
        | what is left over when {} is divided by {} | the residue of {} after division by {}
        | the remainder on dividing {} by {} | the value of {} modulus {}
        | what remains after you divide {} by {} | the remainder that {} leaves modulo {}""",
    "square_root": """the square root of {} | the root of {} | the number whose square is {} | sqrt({})
        | the side of a square with the area {} | the positive square root of {}
        | the number that gives {} when squared | the value of the radical of {}
        | the square root taken of the number {}""",
    "fahrenheit": """{} degrees Celsius in Fahrenheit | the Fahrenheit value of {} C
        | {} centigrade on the Fahrenheit scale | a temperature of {} C as degrees F
        | the Fahrenheit reading for {} Celsius | {} C converted to Fahrenheit
        | how hot {} Celsius is in Fahrenheit | the degrees Fahrenheit that match {} centigrade
        | what a US thermometer shows at {} Celsius""",
    "inches": """{} feet in inches | the number of inches in {} feet | a length of {} ft as inches
        | the inch value of {} feet | the height in inches of a {} foot pole | {} ft converted to inches
        | how long {} feet is in inches | the inches that make up {} feet
        | the length of a {} foot rope, measured in inches""",
    "total": """the sum of {} | the total of {} | {} added together | the result of adding {}
        | what {} add up to | the sum total for {} | the addition of {} | the grand total when summing {}
        | what you get if you add {}""",
    "mean": """the mean of {} | the average of {} | the arithmetic mean for {} | the average value among {}
        | what {} come to on average | the mean value of the numbers {} | the result of averaging {}
        | the average across {} | the sample mean of the data {}""",
    "spread": """the range of {} | the spread of {} | the gap between the largest and smallest of {}
        | the maximum minus the minimum of {} | the distance from lowest to highest in {}
        | the range covered by {} | the difference of the extremes among {}
        | the statistical range of the data {} | how far the biggest of {} is above the smallest""",
    "days_between": """the number of days from {} to {} | the days between {} and {}
        | the gap in days between {} and {} | the length in days of a stay from {} until {}
        | how many days pass from {} to {} | the days elapsed between {} and {}
        | how many days separate {} and {} | the day count from {} through to {}
        | how far apart {} and {} are in days""",
    "years_between": """the number of full years from {} to {} | the whole years between {} and {}
        | the age of someone born on {} as of {} | the length in years of a job from {} until {}
        | how many years pass from {} to {} | the complete years elapsed between {} and {}
        | how old a person born {} is on {} | the count of whole years from {} through to {}
        | how far apart {} and {} are in full years""",
    "day_of_year": """the day of the year of {} | the ordinal day number for {} | which day of its year {} is
        | the position of {} among the days of its year | the day number, from New Year, of {}
        | the day of year on which {} falls | how many days into the year {} is
        | the number of the day {} within its year | what day of the year it is on {}""",
    "week_of_year": """the week of the year of {} | the ISO week number for {} | which calendar week {} is in
        | the position of the week that holds {} | the week number of {}
        | the calendar week in which {} falls | how many weeks into the year {} is
        | the number of the week containing {} | what ISO week it is on {}""",
    "letters": """the number of letters in {} | the letter count of {} | how many letters {} has
        | the length of {} in letters | the count of alphabetic characters in {}
        | the total letters used by {}
        | how many letters it takes to spell {} | the amount of letters found in {}
        | how long {} is, counting letters""",
    "vowels": """the number of vowels in {} | the vowel count of {} | how many vowels {} has
        | how often a vowel occurs in {} | the count of a, e, i, o and u in {} | the total vowels used by {}
        | how many vowels it takes to spell {} | the amount of vowels found in {}
        | how many of the characters of {} are vowels""",
    "words": """the number of words in {} | the word count of {} | how many words {} has
        | the length of {} in words | the count of separate words in {} | the total words used by {}
        | how many words it takes to say {} | the amount of words found in {}
        | how long {} is, counting words""",
}
WORDS = "red small old quiet open river table cloud garden paper window engine over near and under"


def draw(family: str, rng: random.Random) -> tuple[list[object], int]:
    """What fills a phrase, and the answer."""
    a, b, k = rng.randrange(41, 400), rng.randrange(12, 40), rng.randrange(3, 12)
    values = [a - k - 1, a + 2 * k, a - k + 1]
    listed = "{}, {} and {}".format(*values)
    day = date(rng.randrange(1990, 2020), 1, 1) + timedelta(a % 360)
    chosen = rng.sample(WORDS.split(), rng.randrange(3, 8))
    quoted, joined = f'"{" ".join(chosen)}"', "".join(chosen)
    return {
        "product": ([a, b], a * b),
        "common_divisor": ([k * (2 * b + 1), k * b], k),
        "remainder": ([a, b], a % b),
        "square_root": ([b * b], b),
        "fahrenheit": ([5 * b], 9 * b + 32),
        "inches": ([b], 12 * b),
        "total": ([listed], 3 * a),
        "mean": ([listed], a),
        "spread": ([listed], 3 * k + 1),
        "days_between": ([day, day + timedelta(3 * a)], 3 * a),
        "years_between": ([day, day + timedelta(366 * k + b)], k),
        "day_of_year": ([day], a % 360 + 1),
        "week_of_year": ([day], int(day.strftime("%V"))),
        "letters": ([quoted], len(joined)),
        "vowels": ([quoted], sum(map(joined.count, "aeiou"))),
        "words": ([quoted], len(chosen)),
    }[family]


def options(question: str, answer: int, tools: dict, rng: random.Random) -> list[str]:
    said = [text.split()[-1].rstrip(".") for name in PHRASES if (text := tools[name](question))]
    near = [str(answer + step) for step in rng.sample([-2, -1, 1, 2, 3], 5)]
    return rng.sample(list(dict.fromkeys([str(answer), *said, *near]))[:4], 4)


def write(folder: Path) -> None:
    rng, tools = random.Random(0), runpy.run_path(str(Path(__file__).with_name("toolbox.py")))
    with (folder / "questions.csv").open("w", newline="") as handle:
        table = csv.writer(handle, lineterminator="\n")
        table.writerow(["question", "options", "answer", "family", "split"])
        for family, phrases in PHRASES.items():
            for phrase, split in zip(phrases.split("|"), SPLITS, strict=True):
                for frame in FRAMES[split]:
                    parts, answer = draw(family, rng)
                    question = frame.format(phrase.strip().format(*parts))
                    offered = options(question, answer, tools, rng)
                    table.writerow(
                        [question, "|".join(offered), "ABCD"[offered.index(str(answer))], family, split]
                    )


if __name__ == "__main__":
    write(Path(__file__).parent)

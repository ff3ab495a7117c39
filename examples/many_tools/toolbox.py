"""Sixteen tools. Each is a plain function, and `takes` finds its arguments in the question.

A tool cannot tell whether a question is meant for it: every one that finds its arguments gives an answer.
"""

import math
import re
import statistics
from collections.abc import Callable
from datetime import date

DATE, QUOTED = r"\d{4}-\d\d-\d\d", r'"([^"]+)"'
Tool = Callable[[str], str | None]


def numbers(question: str) -> list[int]:
    return [int(found) for found in re.findall(r"\b\d{1,9}\b", re.sub(f"{DATE}|{QUOTED}", "", question))]


def number_lists(question: str) -> list[list[int]]:
    return [found] if len(found := numbers(question)) > 2 else []


def dates(question: str) -> list[date]:
    return [date.fromisoformat(found) for found in re.findall(DATE, question)]


def quotes(question: str) -> list[str]:
    return re.findall(QUOTED, question)


def takes(count: int, find: Callable[[str], list]) -> Callable[[Callable[..., float]], Tool]:
    """Makes a tool of a function with `count` arguments. Without them it has nothing to say."""

    def wrap(function: Callable[..., float]) -> Tool:
        def tool(question: str) -> str | None:
            try:
                arguments = find(question)
                return f"The answer is {function(*arguments):.10g}." if len(arguments) == count else None
            except (ValueError, ZeroDivisionError):
                return None

        return tool

    return wrap


@takes(2, numbers)
def product(a, b):
    return a * b


@takes(2, numbers)
def common_divisor(a, b):
    return math.gcd(a, b)


@takes(2, numbers)
def remainder(a, b):
    return max(a, b) % min(a, b)


@takes(1, numbers)
def square_root(number):
    return round(math.sqrt(number), 1)


@takes(1, numbers)
def fahrenheit(celsius):
    return celsius * 1.8 + 32


@takes(1, numbers)
def inches(feet):
    return 12 * feet


@takes(1, number_lists)
def total(values):
    return sum(values)


@takes(1, number_lists)
def mean(values):
    return round(statistics.mean(values), 1)


@takes(1, number_lists)
def spread(values):
    return max(values) - min(values)


@takes(2, dates)
def days_between(first, second):
    return abs((second - first).days)


@takes(2, dates)
def years_between(first, second):
    start, end = sorted([first, second])
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


@takes(1, dates)
def day_of_year(day):
    return day.timetuple().tm_yday


@takes(1, dates)
def week_of_year(day):
    return day.isocalendar().week


@takes(1, quotes)
def letters(text):
    return sum(map(str.isalpha, text))


@takes(1, quotes)
def vowels(text):
    return sum(letter in "aeiou" for letter in text.lower())


@takes(1, quotes)
def words(text):
    return len(text.split())

"""A user's tools and reward, which are copied beside the config."""

import re
from itertools import groupby


def longest_run(sequence):
    return f"the longest run has {max(len(list(run)) for _, run in groupby(sequence))} bases"


def calculator(question):
    return str(sum(map(int, re.findall(r"\d+", question))))


def worst_off(episode):
    return min(episode.meals) + sum(episode.meals) / 10

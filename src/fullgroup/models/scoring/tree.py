"""Token sequences as prefix trees, cut into packs that each fit one pass of the model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, cmp_to_key
from itertools import pairwise
from typing import NamedTuple

Tokens = Sequence[int]


class Prefix(tuple[int, ...]):
    """A prompt's tokens, which all its entries share. A plain tuple would be hashed again for each."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


class Entry(NamedTuple):
    """One prompt followed by one candidate."""

    prompt: tuple[int, ...]
    reply: tuple[int, ...]

    @property
    def tokens(self) -> tuple[int, ...]:
        return self.prompt + self.reply

    @property
    def fed(self) -> tuple[int, ...]:
        """The last token is read from the logits before it, and never fed to a tree."""
        return self.prompt + self.reply[:-1]

    @property
    def size(self) -> int:
        """The length of `fed`, without the copy."""
        return len(self.prompt) + len(self.reply) - 1


@dataclass
class PackedTree:
    """A tree's nodes in depth-first order, so node i's descendants are the nodes i + 1 to ends[i] - 1."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    readers: list[list[int]] = field(default_factory=list)
    """For each entry, the nodes whose logits give its reply's tokens."""

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "PackedTree":
        pack = cls()
        path: list[int] = []
        for entry, shared in zip(entries, _shared_with_previous(entries), strict=True):
            prompt, reply = entry
            start = len(pack.tokens)
            for node in path[shared:]:
                pack.ends[node] = start
            pack.tokens += prompt[shared:] + reply[max(shared - len(prompt), 0) : -1]
            pack.positions += range(shared, entry.size)
            pack.ends += [0] * (entry.size - shared)
            path[shared:] = range(start, len(pack.tokens))
            pack.readers.append(path[len(prompt) - 1 :])
        for node in path:
            pack.ends[node] = len(pack.tokens)
        return pack


def shared_length(first: Tokens, second: Tokens) -> int:
    """The length of the common prefix, by bisection, since slices compare at C speed."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _shared_with_previous(entries: Sequence[Entry]) -> list[int]:
    return [0] * bool(entries) + [
        len(now.prompt) + shared_length(before.reply[:-1], now.reply[:-1])
        if before.prompt is now.prompt
        else shared_length(before.fed, now.fed)
        for before, now in pairwise(entries)
    ]


def in_tree_order(entries: Sequence[Entry]) -> list[Entry]:
    """Each distinct entry once, ordered so that those with a common prefix are neighbours."""
    menus = defaultdict(set)
    for prompt, reply in entries:
        menus[prompt].add(reply)
    ordered = [
        Entry(prompt, reply)
        for prompt in sorted(menus)
        for reply in sorted(menus[prompt], key=lambda reply: (reply[:-1], reply))
    ]
    # That is the order, unless one prompt begins another. So this sort compares few whole sequences.
    return sorted(ordered, key=cmp_to_key(_compare))


def _compare(first: Entry, second: Entry) -> int:
    if first.prompt is second.prompt:
        return -1 if first.reply[:-1] < second.reply[:-1] else 0
    return -1 if first.fed < second.fed else 0


def tree_size(entries: Sequence[Entry]) -> int:
    """The tokens that the model is fed for these entries, with every shared one counted once."""
    ordered = in_tree_order(entries)
    return sum(entry.size for entry in ordered) - sum(_shared_with_previous(ordered))


def split_tree(entries: Sequence[Entry], budget: int) -> Iterator[Sequence[Entry]]:
    """Runs of ordered entries whose trees have at most `budget` nodes.

    A sequence cannot be split, so a long one stretches its pack to its own length plus half the budget,
    or plus a sixteenth if that is more, which leaves room for the candidates that share its prompt.
    """
    shared = _shared_with_previous(entries)
    start = 0
    while start < len(entries):
        size = entries[start].size
        capacity = max(budget, size + budget // 2, size + size // 16)
        cuts = []
        for index in range(start + 1, len(entries)):
            grown = size + entries[index].size - shared[index]
            if grown > capacity // 2:
                cuts.append(index)
            if grown > capacity:
                # The next pack computes the shared prefix again, so cut where it is shortest.
                stop = min(reversed(cuts), key=shared.__getitem__)
                break
            size = grown
        else:
            stop = len(entries)
        yield entries[start:stop]
        start = stop


def entries_of(prompt: Tokens, menu: Sequence[Tokens]) -> list[Entry]:
    prefix = prompt if isinstance(prompt, Prefix) else Prefix(prompt)
    return [Entry(prefix, tuple(candidate)) for candidate in menu]


def group_menus(
    prompts: Sequence[Tokens], candidates: Sequence[Sequence[Tokens]], budget: int
) -> list[list[int]]:
    """Indices of whole menus, in groups whose joint tree fits the budget unless one menu alone does not."""
    # Rows mostly share their menu.
    menus = {id(menu): menu for menu in candidates}
    frozen = {name: tuple(map(tuple, menu)) for name, menu in menus.items()}
    below = {name: tree_size(entries_of([0], menu)) - 1 for name, menu in frozen.items()}
    keys = [(tuple(prompt), frozen[id(menu)]) for prompt, menu in zip(prompts, candidates, strict=True)]
    groups: list[list[int]] = []
    size, previous = 0, None
    for index in sorted(range(len(keys)), key=keys.__getitem__):
        prompt = keys[index][0]
        if keys[index] != previous:
            alone = len(prompt) + below[id(candidates[index])]
            size += alone - (shared_length(previous[0], prompt) if previous else 0)
            if not groups or size > budget:
                groups.append([])
                size = alone
        groups[-1].append(index)
        previous = keys[index]
    return groups

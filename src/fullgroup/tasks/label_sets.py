"""The labels in each entry of a menu of sets, read back from the entries' texts."""

from collections.abc import Sequence
from itertools import chain, combinations, islice

Labels = frozenset[str]


def label_sets(menu: Sequence[str]) -> dict[str, tuple[int, ...]] | None:
    """Each entry's labels by number, if the menu is one of sets: none, each label, each pair, and so on."""
    for at, pair in enumerate(menu[3:], 3):
        if pair.startswith(menu[1]) and pair.endswith(menu[2]):
            labels, joiner = menu[1:at], pair[len(menu[1]) : len(pair) - len(menu[2])]
            numbers = range(len(labels))
            sets = list(islice(chain.from_iterable(combinations(numbers, n) for n in range(at)), len(menu)))
            if [joiner.join(labels[one] for one in own) for own in sets[1:]] == list(menu[1:]):
                return dict(zip(menu, sets, strict=True))
    return None


def named_sets(menu: Sequence[object] | None) -> dict[str, Labels]:
    """The same by name. Empty for any other menu."""
    texts = list(map(str, menu or ()))
    return {text: frozenset(texts[1 + at] for at in own) for text, own in (label_sets(texts) or {}).items()}

"""Whether runs that are compared were made alike: `auto` picks a dtype and an engine by the machine."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fullgroup.store.records import Row, read_batches, read_provenance

FACTS = ("dtype", "engine")
_NAMES = {"training": ("arm",), "choices": ("arm", "decoding"), "episodes": ("agent", "mode")}


def mark_unlike(rows: Iterable[Row], records: Mapping[str, Sequence[str]]) -> None:
    """Fills each comparison's `unlike`. Older records say nothing, which is no difference."""
    found: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for name, stage, ran in _runs(records):
        for fact in FACTS:
            if ran.get(fact):
                found[name, stage, fact].add(ran[fact])
    for row in rows:
        name, way = (row["agent"], row["mode"]) if "agent" in row else (row["method"], row["decoding"])
        # Objectives differ in whether they generate, and an engine has no say in scoring a menu.
        asked = [("trained in", "", "dtype"), ("tested in", way, "dtype")]
        asked += [("tested on", way, "engine")] * (way not in ("argmax", "menu"))
        notes = []
        for words, stage, fact in asked:
            own = [sorted(found[side, stage, fact]) for side in (name, row["against"])]
            if len({value for values in own for value in values}) > 1:
                notes.append(f"{words} " + " against ".join(" and ".join(values) for values in own if values))
        row["unlike"] = "; ".join(notes) or None


def _runs(records: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str, Row]]:
    """Each record's method, its decoding or mode if it is a test's, and what ran."""
    for kind, columns in _NAMES.items():
        for path in records.get(kind, ()):
            if ran := read_provenance(path).get("ran"):
                batches = read_batches(path, columns)
                for name, *way in {
                    names
                    for batch in batches
                    for names in zip(*(batch[column].to_pylist() for column in columns), strict=True)
                }:
                    yield name, "".join(way), ran

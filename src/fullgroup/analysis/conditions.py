"""Whether methods that are compared were tested alike: `auto` picks a dtype and an engine by the machine."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fullgroup.store.records import Row, read_batches, read_provenance

FACTS = ("dtype", "engine")
_METHOD_AND_WAY = {"choices": ("arm", "decoding"), "episodes": ("agent", "mode")}


def mark_unlike(rows: Iterable[Row], records: Mapping[str, Sequence[str]]) -> None:
    """Fills each comparison's `unlike`. Older records say nothing, which is no difference."""
    runs = _runs(records)
    for row in rows:
        name, way = (row["agent"], row["mode"]) if "agent" in row else (row["method"], row["decoding"])
        notes = []
        for fact in ["dtype"] if way in ("argmax", "menu") else FACTS:  # no engine scores a menu
            sides = [{ran.get(fact) for ran in runs[side, way]} - {None} for side in (name, row["against"])]
            if len(sides[0] | sides[1]) > 1:
                notes.append(" against ".join(" and ".join(sorted(map(str, own))) for own in sides if own))
        row["unlike"] = "; ".join(notes) or None


def _runs(records: Mapping[str, Sequence[str]]) -> dict[tuple[str, ...], list[Row]]:
    """What ran, by the method and its decoding or mode."""
    found = defaultdict(list)
    for kind, columns in _METHOD_AND_WAY.items():
        for path in records.get(kind, ()):
            if ran := read_provenance(path).get("ran"):
                cells = (
                    [batch[name].to_pylist() for name in columns] for batch in read_batches(path, columns)
                )
                for key in {key for own in cells for key in zip(*own, strict=True)}:
                    found[key].append(ran)
    return found

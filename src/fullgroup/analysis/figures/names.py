"""Keeps names in any script readable: by an installed font that has their letters, or else by a key."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager

from fullgroup.store.records import Row

_USUAL = "DejaVu Sans"


def readable(rows: list[Row]) -> tuple[list[Row], list[str], dict[str, str]]:
    """The rows to draw, the font families to try in turn, and each name that was replaced, with its key."""
    names = dict.fromkeys(cell for row in rows for cell in row.values() if isinstance(cell, str))
    missing = {letter for name in names if not name.isascii() for letter in name if not letter.isascii()}
    families = []
    for family, path in _fonts() if missing else ():
        if covered := missing & _letters(path):
            families.append(family)
            missing -= covered
        if not missing:
            break
    lost = [name for name in names if not missing.isdisjoint(name)]
    keys = {name: f"[{number}]" for number, name in enumerate(lost, 1)}
    if keys:
        rows = [{column: keys.get(cell, cell) for column, cell in row.items()} for row in rows]
    return rows, list(dict.fromkeys([_USUAL, *families])), keys


def _fonts() -> Iterator[tuple[str, str]]:
    """Each family with its upright file. `Last Resort` has a placeholder for every letter."""
    installed = {font.name for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name}
    for family in [_USUAL, *sorted(installed - {_USUAL})]:
        yield family, font_manager.findfont(font_manager.FontProperties(family=[family]))


@cache
def _letters(path: str) -> set[str]:
    with suppress(OSError, RuntimeError):  # FreeType cannot open every font
        if (font := font_manager.get_font(path)).scalable:
            return set(map(chr, font.get_charmap()))
    return set()

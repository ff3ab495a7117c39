"""The labels in a table's cells: one, several, or a vector of 0 and 1 with a place for each."""

import re
from collections.abc import Container, Mapping

from fullgroup.readers.tables import InputRow, as_label

_LIST = re.compile(r"""\[\s*((["'\d]|-\d|(?i:true|false)\b).*)?\]""", re.DOTALL)
_BARE_VECTOR = re.compile(r"[01](?:(?:[,;] ?| )[01]){2,}")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-\d+)?")
_BITS = {"0": False, "1": True, "false": False, "true": True}


def labels_in(
    row: InputRow, column: str, separator: str | None, listed: Container[str]
) -> tuple[list[str], bool]:
    """As the file spells them, and whether the cell is a list. A `listed` label is never taken apart."""
    if isinstance(row.value(column), list):
        return row.texts(column), True
    if (text := row.get(column)) is None:
        return [], False
    if text in listed:
        return [text], False
    if _LIST.fullmatch(text):
        return row.texts(column), True
    if not separator and _BARE_VECTOR.fullmatch(text):
        return re.findall("[01]", text), True
    parts = [part.strip() for part in text.split(separator or "|") if part.strip()]
    return parts, len(parts) > 1


def vector_length(written: Mapping[InputRow, list[str]]) -> int | None:
    """None unless the cells are vectors. Numbers that are neither classes nor 0 and 1 are refused."""
    spellings = {text for texts in written.values() for text in texts}
    first = next(iter(written))
    length = len(written[first])
    is_even = length > 1 and all(len(texts) == length for texts in written.values())
    if is_even and all(as_label(text).lower() in _BITS for text in spellings):
        return length
    if not all(_NUMBER.fullmatch(text) or text.lower() in _BITS for text in spellings):
        return None
    # Classes' numbers are whole, and a row has each once.
    odd = [
        row
        for row, texts in written.items()
        if len(set(texts)) < len(texts)
        or (is_even and any(as_label(text).startswith("0.") for text in texts))
    ]
    if len(odd) < len(written) / 2:
        return None
    faulty = (
        row
        for row, texts in written.items()
        if len(texts) != length or any(as_label(text).lower() not in _BITS for text in texts)
    )
    row = next(faulty, first)
    raise row.error(
        f"the labels are vectors, and [{', '.join(written[row]):.60}] is not one of 0 and 1 with {length} "
        "places, as on the first row; scores belong in a column `rewards`"
    )


def places_of_ones(vectors: Mapping[InputRow, list[str]]) -> dict[InputRow, list[int]]:
    ones = {text for texts in vectors.values() for text in texts}
    ones = {text for text in ones if _BITS[as_label(text).lower()]}
    return {row: [at for at, text in enumerate(texts) if text in ones] for row, texts in vectors.items()}

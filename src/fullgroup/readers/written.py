"""Lists and dicts that are written into a cell: as JSON, or as Python, pandas and NumPy print them."""

import ast
import json
import re
from typing import Any

TOKEN = re.compile(
    r"""[ub]?'(?:[^'\\]|\\.)*'|[ub]?"(?:[^"\\]|\\.)*"|,\s*(?:dtype=[^)]*|shape=\([^)]*\))|[-+\w.]+\(?|\S""",
    re.DOTALL,
)
CALL = re.compile(r"(array|list|np\.\w+)\(")
NAMES = {"nan": "None", "np.True_": "True", "np.False_": "False"}


def written_value(text: str) -> Any:
    """The value that this text spells, or a ValueError that says why there is none."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        tokens = [token for token in TOKEN.findall(text) if token == "," or token[0] != ","]
    if "..." in tokens:
        raise ValueError("was shortened to `...` when it was printed; give the Parquet or JSON Lines file")
    source: list[str] = []
    for token in tokens:
        # NumPy puts no commas between entries, and Python would read ['a' 'b'] as ['ab'].
        if source and source[-1] not in "[{(,:" and token not in "]}),:":
            source.append(",")
        source.append("(" if CALL.fullmatch(token) else NAMES.get(token, token))
    try:
        value = json.dumps(ast.literal_eval("".join(source)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise ValueError(
            f'is not a valid list or dict; write it as JSON, like ["a", "b"], got {text!r:.60}'
        ) from None
    # In an array of dicts, pandas makes floats of a field's integers wherever another dict leaves it out.
    return json.loads(value, parse_float=_whole_as_int if "dtype=object" in text else float)


def _whole_as_int(digits: str) -> int | float:
    return int(digits[:-2]) if digits.endswith(".0") else float(digits)

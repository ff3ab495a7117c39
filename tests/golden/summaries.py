"""What a golden file keeps of an output: enough to see a change, and nothing of the machine or the time."""

import csv
import hashlib
import json
import math
import re

import numpy as np
from safetensors.numpy import load_file

from fullgroup.store.records import read_rows

# Processors round differently, and a few updates of Adam magnify that.
TOLERANCE = {"rel_tol": 1e-3, "abs_tol": 1e-5}
MOST_NUMBERS, MOST_CHARACTERS = 8, 70


def summarise(path):
    if path.is_dir():
        return adapter_folder(path)
    if path.suffix == ".parquet":
        return columns(read_rows([path]))
    if path.suffix == ".csv":
        with path.open() as file:
            return columns([{name: cell(text) for name, text in row.items()} for row in csv.DictReader(file)])
    if path.suffix == ".html":
        return {"sections": re.findall(r'<h\d id="(\w+)"', path.read_text())}
    if path.suffix == ".png":
        return {"format": path.read_bytes()[1:4].decode()}
    if path.name == "pack.json":
        records = sorted(path.parent.rglob("*.parquet"))
        return {record.relative_to(path.parent).as_posix(): summarise(record) for record in records}
    manifest = json.loads(path.read_text())
    return {key: manifest[key] for key in ("origin", "source", "checksums") if key in manifest}


def adapter_folder(folder):
    found = {}
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if file.name == "tfidf.safetensors":
            found[name] = {
                key: rounded(np.linalg.norm(array)) for key, array in sorted(load_file(file).items())
            }
        elif file.suffix == ".safetensors":
            weights = load_file(file)
            found[name] = {
                side: rounded(math.hypot(*(np.linalg.norm(weights[key]) for key in weights if side in key)))
                for side in ("lora_A", "lora_B")
            }
        elif file.name in ("fullgroup.json", "results.json"):
            found[name] = without_nulls(json.loads(file.read_text()) | {"task": None})  # the config's keys
    return found


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(one) for key, one in value.items() if one is not None}
    return value


def cell(text):
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return text or None


def columns(rows):
    """Empty columns are left out, so a release may add some."""
    listed = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    filled = {name: values for name, values in listed.items() if any(one is not None for one in values)}
    return {"rows": len(rows)} | {name: column(values) for name, values in filled.items()}


def column(values):
    values = [np.frombuffer(one, "<f4").tolist() if isinstance(one, bytes) else one for one in values]
    flat = [one for value in values for one in (value if isinstance(value, list) else [value])]
    numbers = [one for one in flat if isinstance(one, float) and math.isfinite(one)]
    if not numbers:
        return exact(values[0] if all(value == values[0] for value in values) else values)
    if len(flat) == len(numbers) + flat.count(None) <= MOST_NUMBERS:
        return [one and rounded(one) for one in flat]
    by_place = np.average(numbers, weights=range(1, len(numbers) + 1))
    moments = {"mean": np.mean(numbers), "deviation": np.std(numbers), "mean_by_place": by_place}
    # One huge number would hide the others from those.
    found = {name: rounded(value) for name, value in (moments | {"median": np.median(numbers)}).items()}
    others = [str(one) if not isinstance(one, float) or not math.isfinite(one) else 0 for one in flat]
    return {"numbers": len(numbers)} | found | ({"others": digest(others)} if any(others) else {})


def exact(value):
    text = json.dumps(value)
    return value if len(text) <= MOST_CHARACTERS else f"{digest(value)} {text[:MOST_CHARACTERS]}..."


def digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def rounded(number):
    return float(f"{number:.6g}")


def differences(wanted, found, place=""):
    """A line for each value that differs."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted | found:
            yield from differences(wanted.get(key), found.get(key), f"{place} {key}")
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, pair in enumerate(zip(wanted, found, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    else:
        real = isinstance(wanted, float) and isinstance(found, float)
        if not (math.isclose(wanted, found, **TOLERANCE) if real else wanted == found):
            yield f"{place.strip()}: was {wanted!r}, is {found!r}"

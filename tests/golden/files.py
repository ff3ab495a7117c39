"""The parts, their versions, and the files that hold their results."""

import json
import re
import tomllib
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
LOCK = HERE.parents[1] / "code.lock"
PARTS = yaml.safe_load((HERE / "parts.yaml").read_text())


def locked_version(part):
    return tomllib.loads(LOCK.read_text())[part]["version"]


def read_golden(part):
    path = HERE / f"results/{part}.json"
    return json.loads(path.read_text()) if path.exists() else {"version": None, "results": {}}


def write_golden(part, results):
    text = json.dumps({"version": locked_version(part), "results": results}, indent=1)
    # One line for each column.
    text = re.sub(r"\n {4,}|\n {3}(?=[\]}])", " ", text)
    (HERE / f"results/{part}.json").write_text(text + "\n")


def outdated_parts():
    return [part for part in PARTS if read_golden(part)["version"] != locked_version(part)]

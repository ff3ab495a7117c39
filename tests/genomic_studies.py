"""Small studies that stop at questions and evidence."""

import random
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

from fullgroup.config.load import validate
from fullgroup.pipeline.specs import questions as specs
from fullgroup.selection.suites.families import draw_from_families
from fullgroup.selection.suites.leakage import SequenceIndex
from fullgroup.selection.suites.settings import SuiteSettings
from fullgroup.store.records import read_rows
from studies import run_here

STARTER = {
    name: {"source": {"path": f"resources/corpus/{name}.tsv"}} for name in ("motif", "splice", "taxonomy")
}


def dna(length, seed=0):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def revcomp(sequence):
    return "".join({"A": "T", "C": "G", "G": "C", "T": "A", "N": "N"}[base] for base in reversed(sequence))


def labelled(count=60, labels=("a", "b"), length=80):
    return [(dna(length, f"{label}{n}"), label) for label in labels for n in range(count)]


def table(rows, name="data.csv"):
    Path(name).write_text("sequence,label\n" + "".join(f"{sequence},{label}\n" for sequence, label in rows))
    return {"path": name}


def config(families, counts=(12, 6, 8), library=("composition",), suite=None, **selection):
    questions = dict(zip(("train", "dev", "test"), counts, strict=True))
    suites = {"s": {"families": list(families), "questions": questions} | (suite or {})}
    answering = {"reasoner": "r", "reasoners": {"r": {"model": "m"}}, "library": list(library)}
    return {
        "models": {"m": {"source": "unused"}},
        "selection": {"families": families, "suites": suites} | answering | selection,
    }


def rows(planned, kind, *parts):
    run_here(planned, planned.record(kind, *parts))
    return read_rows([planned.record(kind, *parts)])


def build(raw, suite="s"):
    """The questions, references and leakage of a suite of local families. It spares planning the workflow."""
    spec = specs.questions(SimpleNamespace(config=validate(raw)), SimpleNamespace(suite=suite))
    settings = SuiteSettings.model_validate_json(spec.settings.model_dump_json(exclude_unset=True)).root
    taken = SequenceIndex()
    questions, references = draw_from_families(settings, {}, taken)
    return list(map(asdict, questions)), references, taken.rows(suite)

"""The files here follow GenomeQA's published columns; the questions are made up."""

import shutil
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fullgroup.errors import UserError
from fullgroup.selection.suites.genomeqa import find_dna
from genomic_studies import config, dna, labelled, rows, table
from studies import plan

DATA = labelled()
LONG, OTHER = dna(40), dna(40, 1)


def study(edit=dict, **suite):
    forms = {
        "binary": [(f"Is {bases} an a?", ["Yes", "No"]) for bases, _ in DATA[::6]],
        "mcq": [("Which is a b?", [dna(120, f"{n}-{k}") for k in range(4)]) for n in range(20)],
    }
    for form, questions in forms.items():
        listed = [
            {"id": n // 2, "subtask": ["1_x", "2_y"][n % 2], "question": text, "options": options}
            | {"answer_index": n % 2, "answer_text": options[n % 2]}
            for n, (text, options) in enumerate(questions)
        ]
        Path("qa", form).mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.Table.from_pylist([edit(row) for row in listed]), f"qa/{form}/train.parquet")
    raw = config({"f": {"source": table(DATA), "reference_size": 20}}, (20, 0, 0), ["expert"])
    raw["selection"]["suites"]["qa"] = {
        "loader": "genomeqa",
        "source": {"path": "qa"},
        "subtasks": {"1_x": "f", "2_y": "f"},
        "questions": {"dev": 8, "test": 100},
        "crop": 100,
    } | suite
    return plan(raw)


def test_both_shapes_load_and_other_sequences_keep_clear():
    planned = study()
    questions = rows(planned, "questions", "qa")
    assert Counter(row["split"] for row in questions) == {"dev": 8, "test": 32}
    assert list(Counter(row["question_id"].rpartition("/")[0] for row in questions[:8]).values()) == [2] * 4
    by_id = {row["question_id"]: row for row in questions}
    label, sequence = by_id["binary/2_y/0"], by_id["mcq/1_x/0"]
    assert (label["text"], label["sequences"], label["answer"]) == (
        "Is [the sequence] an a?",
        [DATA[6][0]],
        1,
    )
    assert sequence["options"] == sequence["sequences"] == [dna(120, f"0-{k}")[10:110] for k in range(4)]
    used = {row["sequence"] for suite in ("qa", "s") for row in rows(planned, "references", suite)}
    used |= {row["sequences"][0] for row in rows(planned, "questions", "s")}
    assert not used & {one for row in questions for one in row["sequences"]}
    entries = {row["question_id"]: row["entries"] for row in rows(planned, "evidence", "qa", "expert")}
    assert all(len(entries[name]) == len(row["sequences"]) for name, row in by_id.items())


@pytest.mark.parametrize("names", ["AB", "12"])
def test_one_answer_column_gives_the_same_questions(names):
    def edit(row):
        return {key: row[key] for key in row if "answer" not in key} | {"answer": names[row["answer_index"]]}

    wanted = rows(study(), "questions", "qa")
    shutil.rmtree("results")
    assert rows(study(edit, answer_format="index1" if names == "12" else "auto"), "questions", "qa") == wanted


def test_a_test_question_that_repeats_a_dev_sequence_is_removed():
    planned = study(lambda row: row | {"question": f"Is {LONG} one?"} if len(row["options"]) == 2 else row)
    assert not any(
        row["split"] == "test" and LONG in row["sequences"] for row in rows(planned, "questions", "qa")
    )
    assert sum(row["removed"] for row in rows(planned, "leakage", "qa") if row["split"] == "test") == 16


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        (
            f"GATA3 or CCAAT?\n{LONG.lower()}",
            ["Yes", "No"],
            ("label", "GATA3 or CCAAT?\n[the sequence]", [LONG.lower()]),
        ),
        (
            f"{LONG}\nACGT\nA promoter?",
            ["Yes", "No"],
            ("label", "[the sequence]\nA promoter?", [f"{LONG}\nACGT"]),
        ),
        (f"{LONG} or {OTHER}?", ["1", "2"], ("label", "[sequence 1] or [sequence 2]?", [LONG, OTHER])),
        ("Whose motif is TGACTCA?", ["JUN", "SP1"], ("label", "Whose motif is [the sequence]?", ["TGACTCA"])),
        ("Which has TATAAA?", [f"A. {LONG}", OTHER], ("sequence", "Which has TATAAA?", [LONG, OTHER])),
        ("Which is JUN's?", ["TGACTCA", "GGGCGG"], ("sequence", "Which is JUN's?", ["TGACTCA", "GGGCGG"])),
        ("What is DNA?", [LONG, "A molecule"], None),
    ],
)
def test_where_the_dna_is(text, options, wanted):
    assert find_dna(text, options) == wanted


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda row: {key: row[key] for key in row if key != "answer_text"}, "no column 'answer_text'"),
        (lambda row: row | {"answer_index": row["answer_index"] + 1}, "counting from 0"),
        (lambda row: row | {"id": 1}, "binary/1_x/1 is also in"),
        (lambda row: row | {"subtask": "1_z"}, "gives '1_z' no reference set; did you mean '1_x'"),
        (lambda row: row | {"question": "Is it?"}, "found no DNA"),
        (lambda row: row | {"options": [*row["options"], "Maybe"]}, "has 2 options, and this has 3"),
    ],
)
def test_another_schema_is_refused(edit, message):
    with pytest.raises(UserError, match=message):
        rows(study(edit), "questions", "qa")

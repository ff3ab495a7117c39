from pathlib import Path

import pytest

from fullgroup.errors import UserError
from genomic_studies import build, config, labelled, table

DATA = labelled()


def fasta(header):
    Path("s.fa").write_text(
        "".join(f">{header.format(n=n, label=label)}\n{s}\n" for n, (s, label) in enumerate(DATA))
    )
    return {"path": "s.fa"}


def built(source):
    return build(config({"f": {"source": source}}))[:2]


@pytest.mark.parametrize(
    ("header", "keys", "labels"),
    [
        ("s{n} {label}", {}, None),
        ("s{n} from the lab {label}", {}, None),
        ("s{n}|{label}|chr1:{n}-9", {"label_pattern": r"\|(\w+)\|"}, None),
        (
            "s{n} some gene",
            {"label_file": "l.csv"},
            ["Label,ID", *(f"{x},s{n}" for n, (_, x) in reversed(list(enumerate(DATA))))],
        ),
        ("s{n}", {"label_file": "l.csv"}, [label for _, label in DATA]),
        (
            "s{n}",
            {"label_file": {"path": "l.csv", "header": ["id", "label"]}},
            [f"s{n}\t{x}" for n, (_, x) in enumerate(DATA)],
        ),
    ],
)
def test_labels_in_a_header_or_a_second_file_give_the_tables_questions(header, keys, labels):
    Path("l.csv").write_text("\r\n".join(labels or []))
    assert built(fasta(header) | keys) == built(table(DATA))


@pytest.mark.parametrize(
    "header",
    [
        "s{n}",
        "s{n} chr1:{n}-500",
        "s{n} Homo sapiens chromosome {label}",
        "s{n} {label} gene, complete cds",
        "s{n} x len={label}",
    ],
)
def test_a_header_without_a_label_is_refused_with_the_keys_that_give_one(header):
    with pytest.raises(UserError, match="s.fa, line 1: there is no label.*`label_pattern`.*`label_file`"):
        built(fasta(header))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [("a\nb\n", "each of the 120 sequences needs a line"),
     ("id,label\ns0,a\n", "line 3: l.csv has no label for 's1'"),
     ("name,label\ns0,a\n", "set `label_file.id_column`")],
)  # fmt: skip
def test_a_second_file_that_does_not_fit_is_refused(labels, cause):
    Path("l.csv").write_text(labels)
    with pytest.raises(UserError, match=cause):
        built(fasta("s{n}") | {"label_file": "l.csv"})


@pytest.mark.parametrize(
    ("text", "key"), [("LOCUS x\nORIGIN\n", "`format`"), ("sequence\nACGT\n", "`label_column`")]
)
def test_a_file_that_says_too_little_is_refused_with_the_missing_key(text, key):
    Path("s.txt").write_text(text)
    with pytest.raises(UserError, match=key):
        built({"path": "s.txt"})

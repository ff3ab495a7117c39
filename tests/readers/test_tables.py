import bz2
import csv
import gzip
import io
import json
import lzma

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.config.reading import Reading
from fullgroup.errors import UserError
from fullgroup.readers.tables import read_table
from fullgroup.readers.written import written_value
from workbooks import workbook

CLEAN = 'id,label,score\n007,NA,0.5\nb,"café, noir",-1250.25\n'
WANTED = [("007", "NA", 0.5), ("b", "café, noir", -1250.25)]
ROWS = [dict(zip(("id", "label", "score"), row, strict=True)) for row in WANTED]
CELLS = [["id", "label", "score"], *WANTED]
SEMICOLONS = "id;label;score\n007;NA;0,5\nb;café, noir;-1.250,25\n"


def parquet(rows):
    pq.write_table(pa.Table.from_pylist(rows), sink := io.BytesIO())
    return sink.getvalue()


def read(folder, name, content, expect=("id", "label", "score"), **reading):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, expect, Reading(**reading))


SAVED = {
    "clean.csv": CLEAN,
    "with spaces.CSV": CLEAN.rstrip(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "windows.csv": CLEAN.encode("cp1252"),
    "utf16.txt": CLEAN.encode("utf-16"),
    "utf16-no-mark.csv": CLEAN.encode("utf-16-le"),
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "semicolons.csv": SEMICOLONS,
    "all-quoted.csv": '"id";"label";"score"\n"007";"NA";"0,5"\n"b";"café, noir";"-1250,25"\n',
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "title.csv": 'My "scores",,\n,,\n' + CLEAN,
    "header.csv": CLEAN.replace("id,label,score", " ID , Label ,SCORE,,"),
    "gaps.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "pandas.csv": ',id,label,score\n0,007,NA,50%\n1,b,"café, noir",\u22121 250.25\n',
    "joined.csv": CLEAN.replace("\nb,", "\n\ufeffid,label,score\nb,"),
    "a.jsonl": "\n\n".join(map(json.dumps, ROWS)),
    "a.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"data": ROWS}),
    "a.yaml": "- {ID: 007, label: NA, score: 5e-1}\n- id: b\n  label: café, noir\n  score: -1250.25\n",
    "documents.yaml": "---\n" + "".join(f"id: {a}\nlabel: {b}\nscore: {c}\n---\n" for a, b, c in WANTED),
    "a.parquet": parquet(ROWS),
    "a.xlsx": workbook({"Data": CELLS}),
    "title.xlsx": workbook({"Data": [["Scores"], [], *(["", *cells] for cells in CELLS)], "Empty": []}),
    "quoted-title.csv": '"Scores" so far\n' + CLEAN,
    "not-compressed.csv.gz": CLEAN,
    "compressed.csv": gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
    "details.csv": "Exported: today\nBy: me\n" + CLEAN,
    "padded.csv": 'id, label, score\n007, NA, 0.5\nb, "café, noir", -1250.25\n',
    "unused-twice.csv": 'id,note,label,note,score\n007,,NA,,0.5\nb,x,"café, noir",y,-1250.25\n',
    "spellings.jsonl": json.dumps(ROWS[0]) + json.dumps(ROWS[1]).replace("label", "Label"),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("expect", [("id", "label", "score"), ()])
def test_every_way_of_saving_gives_the_clean_result(tmp_path, name, expect):
    table = read(tmp_path, name, SAVED[name], expect)
    assert [(row.text("id"), row.text("label"), row.number("score")) for row in table] == WANTED


@pytest.mark.parametrize(
    "saved", ["clean.csv", "tabs.tsv", "a.jsonl", "a.json", "a.yaml", "a.parquet", "a.xlsx"]
)
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.json", "a.yaml", "a.parquet", "a.xlsx", "a"])
def test_a_files_name_does_not_decide_its_format(tmp_path, saved, name):
    table = read(tmp_path, name, SAVED[saved])
    assert [(row.text("id"), row.text("label"), row.number("score")) for row in table] == WANTED


@pytest.mark.parametrize(
    ("content", "reading", "wanted"),
    [
        ('id\tscore\n"a\t1\nb"\t2\n', {"quoting": "none"}, [('"a', 1), ('b"', 2)]),
        ('id\tscore\n"a\t1\nb"\t2\n', {"quoting": "csv"}, [("a\t1\nb", 2)]),
        ('id\tscore\n"Go" he said\t1\n', {"quoting": "none"}, [('"Go" he said', 1)]),
        ('{"version": 3, "rows": [{"id": "a", "score": 1}]}', {"key": "rows"}, [("a", 1)]),
        ("version: 3\nrows:\n- id: a\n  score: 1\n", {"key": "rows"}, [("a", 1)]),
        ("id;score\na;1.250\n", {"decimal": ","}, [("a", 1250)]),
        ("id;score\na;1.250\n", {"decimal": "."}, [("a", 1.25)]),
        ("id:score\na,b:1\n", {"delimiter": ":"}, [("a,b", 1)]),
        ("a\t1\nb, c\t2\n", {"header": ["id", "score"]}, [("a", 1), ("b, c", 2)]),
        (workbook({"A": [[7, 1]]}), {"header": ["id", "score"]}, [("7", 1)]),
        ("id,score\nпривет,1\n".encode("cp1251"), {"encoding": "cp1251"}, [("привет", 1)]),
        ("id,score\nGyőr,1\n".encode("cp1250"), {"encoding": "cp1250"}, [("Győr", 1)]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_setting_settles_a_doubt(tmp_path, content, reading, wanted):
    assert [
        (row.text("id"), row.number("score")) for row in read(tmp_path, "a", content, **reading)
    ] == wanted


def test_a_workbooks_sheet_is_the_one_with_the_columns_or_the_one_named(tmp_path):
    assert len(read(tmp_path, "a.xlsx", workbook({"Notes": [["id", "a name"]], "Data": CELLS}))) == 2
    both = workbook({"Train": CELLS, "Test": [["id", "score"], ["z", 3]]})
    assert read(tmp_path, "a.xlsx", both, sheet="Test").rows[0].where.endswith("a.xlsx, row 2")
    with pytest.raises(UserError, match="'Train', 'Test'.*set `sheet`"):
        read(tmp_path, "a.xlsx", both)
    with pytest.raises(UserError, match="no sheet 'test'; did you mean 'Test'"):
        read(tmp_path, "a.xlsx", both, sheet="test")


@pytest.mark.parametrize(
    "names", [("-1", "1"), ("+", "-"), ("a", "A"), ("CD4-", "CD4"), ("1-2", "12"), ("a_b", "ab")]
)
def test_an_exact_name_beats_a_loose_match(tmp_path, names):
    for content in (f"{names[0]},{names[1]}\n3,4\n", json.dumps(dict(zip(names, (3, 4), strict=True)))):
        assert [*map(read(tmp_path, "a", content, names).rows[0].number, names)] == [3, 4]


@pytest.mark.parametrize("name", ["-1", "1-2", "CD4-", "other"])
def test_a_column_that_is_not_there_is_neither_empty_nor_another(tmp_path, name):
    with pytest.raises(UserError, match=f"no column '{name}'"):
        read(tmp_path, "a.csv", "id,1,12,CD4\na,1,2,3\n").rows[0].get(name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,score\na,1\nb,0,5\n", "line 3: 3 cells"),
        ("a.csv", 'id,score\n"a,1\nb,2\n', "line 2: a quoted cell"),
        ("a.csv", "id,score,score\na,1,2\n", "2 columns are named 'score'"),
        ("a.csv", "id,SCORE,Score\na,1,2\n", "2 columns are named 'score'"),
        ("a.csv", 'id,score\n"two\nlines",1\nb,NaN\n', "line 4: score is 'NaN', not a number"),
        ("a.csv", "id,score\na,1e999\n", "line 2: score is '1e999', not a finite"),
        ("a.csv", "id,score\na\n", "line 2: score is empty"),
        ("a.csv", 'id,score\na,"1,234"\n', "line 2: score is '1,234', which could be 1.234 or 1234"),
        ("a.csv", "id;score\na;1.234\n", "line 2: score is '1.234', which could be"),
        ("a.csv", "id,score\na,1\n\na,2\n", "line 4: id 'a' is already on line 2"),
        ("a.csv", 'id,score,other\na,1.234,"0,5"\n', "line 2: .* could be 1.234 or 1234; set `decimal`"),
        ("a.tsv", 'id\tscore\n"Go" he said\t1\n', "line 2: a quoted cell .* `quoting: none`"),
        ("a.csv", '"Scores\n"id","score"\na,1\n', "line 1: a quoted cell"),
        ("a.csv", "a,1\nb,2\n", "no column 'id'.* set `header`"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not text"),
        ("a.csv", "id,score\n", "no rows"),
        ("a.csv", "", "empty"),
        (
            "a.csv",
            "id,score\né,1\n".encode() + "è,2\n".encode("cp1252"),
            "line 2: this line is UTF-8, and others are not",
        ),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        ("a.xlsx", b"PK\x03\x04...", "workbook"),
        ("a.parquet", parquet(ROWS)[:-20], "damaged"),
        ("a.parquet", parquet([{"id": "a", "score": float("nan")}]), "row 1: score is nan"),
        ("a.jsonl", '{"id": "a", "score": 1}\n{"id": "b", "score": NaN}', "line 2: score is nan"),
        ("a.jsonl", '{"id": "a", "score": 1}\n{"id": "b", "sc', "line 2: not valid JSON"),
        ("a.jsonl", '{"id": "a", "score": 1, "score": 2}', "line 1: the key 'score' is given twice"),
        ("a.jsonl", '{"id": "\\ud83d", "score": 1}', "line 1: a text has half"),
        ("a.jsonl", '{"score": 1}\n{"id": "a"}', "line 1: id is missing"),
        ("a.yaml", "- id: a\n  score: 1\n  score: 2\n", "line 3: the key 'score' is also on line 2"),
        ("a.yaml", "- &a {id: a}\n- {<<: *a, score: 1, score: 2}\n", "line 2: the key 'score' is also"),
        ("a.yaml", "- id: {{ name }}\n", "line 1: expected a name before the colon"),
        ("a.yaml", "- &a {id: [*a]}\n", "an alias is inside"),
        ("a.yaml", "- id: a\n- b\n", "row 2: expected a row of names and values, got 'b'"),
        ("a.yaml", "- {id: a, score: 1}\n\n- id: b\n  score: x\n", "line 3: score is 'x'"),
        ("a.yaml", "- id: a\n\tscore: 1\n", "line 2: found character"),
    ],
)
def test_a_refusal_names_the_file_the_line_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        table = read(tmp_path, name, content)
        table.require_unique("id")
        for row in table:
            row.number("score")


@pytest.mark.parametrize(("other", "wanted"), [("0,5", 1.234), ("0.5", 1234)])
def test_the_rest_of_a_column_settles_an_ambiguous_number(tmp_path, other, wanted):
    assert read(tmp_path, "a.csv", f"id;score\na;1,234\nb;{other}\n").rows[0].number("score") == wanted


@pytest.mark.parametrize("cell", ['["no", "b c"]', "['no', 'b c']", "no | b c", "['no' 'b c']"])
def test_lists_in_cells(tmp_path, cell):
    assert read(tmp_path, "a.tsv", f"id\tlabel\na\t{cell}\n").rows[0].texts("label") == ["no", "b c"]


def test_one_label_has_one_spelling(tmp_path):
    table = read(tmp_path, "a.csv", "label\n1\n1.0\n1.10\n01\ncafé noir\ncafe\u0301\u00a0noir\nNA\n")
    assert [row.label("label") for row in table] == ["1", "1", "1.10", "01", "café noir", "café noir", "NA"]


@given(
    st.lists(st.text("ab '\"\\\n,.[(é", min_size=1), min_size=1, max_size=30), st.sampled_from([str, object])
)
def test_texts_that_numpy_prints_are_read_back(texts, kind):
    array = np.array(texts, dtype=kind)
    assert written_value(str(array)) == written_value(repr(array)) == written_value(str(list(array))) == texts


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=30))
def test_numbers_that_numpy_prints_are_read_back(numbers):
    assert written_value(str(np.array(numbers))) == pytest.approx(numbers, rel=1e-7, abs=1e-8)


def test_an_array_that_was_shortened_in_print_is_refused():
    with pytest.raises(ValueError, match="give the Parquet"):
        written_value(str(np.arange(2000)))


def test_a_quoted_cell_is_one_cell_though_its_lines_look_like_rows(tmp_path, caplog):
    table = read(tmp_path, "a.csv", 'id,label\r\n"It is gone, block it.\n",lost\r\nb,fees\r\n')
    assert [(row.text("id"), row.line) for row in table] == [("It is gone, block it.", 2), ("b", 4)]
    assert not caplog.text
    assert len(read(tmp_path, "a.tsv", 'id\tlabel\n"if a:\n\tb\n"\ty\n')) == 1
    with pytest.raises(UserError, match="line 2: these 2 lines .* set `quoting`"):
        read(tmp_path, "a.tsv", 'id\tlabel\n"a\tx\nb"\ty\n')


def test_yaml_cells_stay_as_typed_and_only_a_schema_has_numbers(tmp_path):
    typed = ["no", "010", "1.10", "12:30", "2024-13-01", "True", "1_000", "="]
    text = (
        f"- &first\n  label: [{', '.join(typed)}]\n  id: >\n    two\n    lines\n  null:\n"
        "- <<: *first\n  id: {most: 3, strict: true, enum: [no, '1', 0.5]}\n"
    )
    first, second = (row.cells for row in read(tmp_path, "a.yaml", text))
    assert first == {"label": typed, "id": "two lines\n", "null": None}
    assert second == first | {"id": {"most": 3, "strict": True, "enum": ["no", "1", 0.5]}}


def test_a_missing_column_lists_those_that_exist(tmp_path):
    with pytest.raises(UserError, match="no column 'reward'; its columns are 'id', 'label', 'score'"):
        read(tmp_path, "a.csv", CLEAN).column("reward")


TEXTS = st.lists(st.sampled_from([*'ab é,;|\t"\n#', "id|label|score"]), min_size=1).map("".join)


@given(st.lists(st.tuples(TEXTS, st.floats(-1e9, 1e9)), min_size=1, max_size=5), st.sampled_from(",\t|"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    csv.writer(sink := io.StringIO(), delimiter=delimiter).writerows([("label", "score"), *rows])
    may_be_rows = delimiter == "\t" and any("\t" in text and "\n" in text for text, _ in rows)
    settled = {"quoting": "csv"} if may_be_rows else {}
    table = read(tmp_path_factory.mktemp("table"), "a.csv", sink.getvalue(), **settled)
    assert [(row.text("label", exact=True), row.number("score")) for row in table] == rows

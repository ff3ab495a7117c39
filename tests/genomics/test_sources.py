import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fullgroup.errors import UserError
from fullgroup.pipeline.frozen import freeze
from genomic_studies import build, config, labelled, rows, table
from studies import plan, snakemake

DATA = labelled()
CSV = ("sequence,label\n" + "".join(f"{sequence},{label}\n" for sequence, label in DATA)).encode()
SHA256 = hashlib.sha256(CSV).hexdigest()
COMMIT = "1" * 40


@pytest.fixture
def server(monkeypatch):
    """A local web server, which also answers as a hub that has the data set `lab/dna`."""
    names = ["train/a.csv", "notes.txt"]
    info = {"id": "lab/dna", "sha": COMMIT, "siblings": [{"rfilename": name} for name in names]}
    tree = [{"type": "file", "path": name, "size": len(CSV), "oid": "2" * 40} for name in names]
    pages = {
        "/a.csv": CSV,
        "/api/datasets/lab/dna/revision/main": json.dumps(info).encode(),
        f"/api/datasets/lab/dna/revision/{COMMIT}": json.dumps(info).encode(),
        f"/api/datasets/lab/dna/tree/{COMMIT}": json.dumps(tree).encode(),
        f"/datasets/lab/dna/resolve/{COMMIT}/train/a.csv": CSV,
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = pages.get(self.path.partition("?")[0], b"")
            self.server.asked.append(self.path)
            self.send_response(200 if body else 404)
            for key, value in {
                "Content-Length": len(body),
                "ETag": "2" * 40,
                "X-Repo-Commit": COMMIT,
            }.items():
                self.send_header(key, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def made_from(source, **family):
    return build(config({"f": {"source": source} | family}))[:2]


def downloaded(source, **top):
    """The same, made afresh by the jobs."""
    shutil.rmtree("results", ignore_errors=True)
    planned = plan(config({"f": {"source": source}}) | top)
    return rows(planned, "questions", "s"), rows(planned, "references", "s")


def test_every_kind_of_file_gives_the_same_questions():
    wanted = made_from(table(DATA))
    fasta = "".join(
        f">r{n} {label}\r\n{bases[:50].lower()}\r\n{bases[50:]}\r\n" for n, (bases, label) in enumerate(DATA)
    )
    Path("my data.fa.gz").write_bytes(gzip.compress(fasta.encode()))
    assert made_from({"path": "my data.fa.gz"}) == wanted

    Path("lines.txt").write_text(
        "".join(f"{a}\n{b}\n" for (a, _), (b, _) in zip(DATA[:60], DATA[60:], strict=True))
    )
    assert made_from({"path": "lines.txt", "format": "lines", "label_cycle": ["a", "b"]}) == wanted

    lines = [f"{bases}\t{-1.0 if label == 'a' else 2}\tmine" for bases, label in DATA]
    Path("t.tsv").write_text("\n".join(["Seq\ty\ttask", *lines, "ACGT\t0.5\tmine", "ACGTT\t2\tother"]))
    columns = {"path": "t.tsv", "sequence_column": "seq", "label_column": "y", "where": {"task": "mine"}}
    assert made_from(columns, labels={-1: "a", 2: "b", 0.5: None}) == wanted
    assert made_from(columns | {"label_cuts": [0, 2]}, labels={0: "a", 1: None, 2: "b"}) == wanted

    parts = [
        table([(bases, "?") for bases, own in DATA if own == label], f"{label}.csv") | {"label": label}
        for label in "ab"
    ]
    assert made_from(parts) == wanted


def test_a_files_name_does_not_decide_its_layout():
    wanted = made_from(table(DATA))
    Path("fasta.txt").write_text("; made\n" + "".join(f"> r{n} {y}\n{x}\n" for n, (x, y) in enumerate(DATA)))
    Path("table.fa").write_bytes(CSV)
    Path("bare.csv").write_bytes(CSV.partition(b"\n")[2])
    Path("lines.csv").write_text(
        "".join(f"{a}\n{b}\n" for (a, _), (b, _) in zip(DATA[:60], DATA[60:], strict=True))
    )
    assert made_from({"path": "fasta.txt"}) == made_from({"path": "table.fa"}) == wanted
    assert made_from({"path": "lines.csv", "label_cycle": ["a", "b"]}) == wanted
    assert made_from({"path": "bare.csv", "header": ["sequence", "label"]}) == wanted
    with pytest.raises(UserError, match="no column 'sequence'.*set `header`"):
        made_from({"path": "bare.csv"})


@pytest.mark.parametrize(
    ("row", "source", "family", "message"),
    [
        (("ACGT", "c"), {}, {"labels": {"a": "x", "b": "y"}}, "line 122: the label 'c' is not among"),
        (("ACGT", ""), {}, {}, "line 122: there is no label"),
        (("MKLVEEFPQ", "a"), {}, {}, "line 122: .* protein"),
        (("ACGT", "a"), {"where": {"label": "z"}}, {}, "no row has label 'z'; there are a, b"),
        (("ACGT", "a"), {"sequence_column": "dna"}, {}, "no column 'dna'"),
        (("ACGT", "a"), {"label": "one"}, {}, "needs two labels"),
        (
            ("ACGT", "a"),
            {},
            {"labels": {"a": "x", "b": "y", "c": "z"}},
            "no usable sequence with the label 'z'",
        ),
        (("ACGT", "rare"), {}, {}, "has no reference set"),
    ],
)
def test_bad_data_is_named(row, source, family, message):
    with pytest.raises(UserError, match=message):
        made_from(table([*DATA, row]) | source, **family)


def test_an_edited_file_is_a_new_job_and_stops_the_old_one():
    planned = plan(config({"f": {"source": table(DATA)}}))
    output = planned.record("questions", "s")
    assert (
        plan(config({"f": {"source": table(DATA[1:])}})).job(output).fingerprint
        != planned.job(output).fingerprint
    )
    with pytest.raises(UserError, match="data.csv is gone or has changed"):
        rows(planned, "questions", "s")


def test_a_url_is_fetched_once(server):
    source = {"url": f"{server.url}/a.csv", "sha256": SHA256}
    assert downloaded(source) == downloaded(source) == made_from(table(DATA))
    assert server.asked == ["/a.csv"]


@pytest.mark.parametrize(
    ("name", "message"), [("a.csv", f"has the SHA-256 {SHA256}"), ("b.csv", "download .* 404")]
)
def test_a_failed_download_leaves_no_file(server, name, message):
    with pytest.raises(UserError, match=message):
        downloaded({"url": f"{server.url}/{name}", "sha256": "0" * 64})
    assert not any(path.is_file() for path in Path("resources").rglob("*"))


@pytest.fixture
def mirrored(server):
    Path("mirror/deep").mkdir(parents=True)
    Path("mirror/deep/renamed").write_bytes(CSV)
    Path("mirror/a.csv").write_text("another file")
    return {"url": f"{server.url}/a.csv", "sha256": SHA256}


def test_a_file_is_taken_from_the_mirror_by_checksum(server, mirrored):
    assert downloaded(mirrored, folders={"mirror": "mirror"}) == made_from(table(DATA))
    assert server.asked == []


@pytest.mark.slow
def test_snakemake_takes_a_file_from_the_mirror_once(server, mirrored):
    raw = config({"f": {"source": mirrored}}) | {"folders": {"mirror": "mirror"}}
    target = plan(raw).record("verdicts", "s", "composition")
    snakemake(Path.cwd(), raw, target)
    assert Path(target).exists() and server.asked == []
    assert "Nothing to be done" in snakemake(Path.cwd(), raw, target).stdout


@pytest.mark.parametrize("name", ["lab/dna", "lab/none"])
def test_a_hub_data_set(server, name):
    wanted = made_from(table(DATA))[0]
    planned = plan(config({"f": {"source": {"hub": name, "files": "*.csv"}}}) | {"study": "hub"})
    manifest = next(job.name for job in planned.jobs.values() if job.rule == "download_data")
    hub = {
        "HF_ENDPOINT": server.url,
        "HF_HOME": "hub",
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    command = [sys.executable, "-m", "fullgroup.pipeline.run", freeze(planned), manifest]
    done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    if name == "lab/none":
        assert "cannot download the data set lab/none" in done.stderr and "Traceback" not in done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert rows(planned, "questions", "s") == wanted

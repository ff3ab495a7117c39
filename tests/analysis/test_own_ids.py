"""A user's ids enter a pack only as digests, and the pack serves as well as before."""

from pathlib import Path

import pytest

import servers
import studies
from fullgroup.pipeline.restored import restore_pack
from fullgroup.store.records import read_rows
from task_files import save


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [[f"ann{n}@example.org", f"w{n % 3} {n}", n % 7 / 7, n % 3 / 3, "a", "a|b"] for n in range(40)]
    path = save("t.csv", [["id", "prompt", "x", "y", "answer", "options"], *rows])
    Path("silent_tool.py").write_text("def quiet(question):\n    return None\n")
    with servers.serve(lambda _: (200, servers.completion("A"))) as url:
        yield {
            "models": {"m": {"source": "m", "endpoint": {"base_url": f"{url}/v1"}}},
            "tasks": {"t": {"path": path, "columns": {"menu": ["x", "y"]}, "tfidf": False, "group_by": "x"}},
            "selection": {
                "suites": {"s": {"source": path, "group_by": "id"}},
                "tools": {"own": {"t": "silent_tool:quiet"}},
                "reasoners": {"r": {"model": "m"}},
                "tfidf": False,
            },
        }


def tables(plan):
    paths = [f"{plan.root}/tables/{name}.csv" for name in ("task_results", "selection_accuracy")]
    studies.run_here(plan, *paths)
    return [Path(path).read_bytes() for path in paths]


def test_a_pack_has_no_id_and_gives_the_same_tables_and_records(config):
    plan = studies.plan(config)
    studies.run_here(plan, f"{plan.root}/pack/pack.json")
    pack, expected = Path(plan.root, "pack"), tables(plan)
    records = [path.relative_to(pack) for path in pack.rglob("*.parquet")]
    assert {"rewards", "choices", "outcomes", "clusters"} <= {path.parts[1] for path in records}
    assert "example.org" not in str(read_rows(pack / path for path in records))
    assert not any(b"example.org" in path.read_bytes() for path in pack.rglob("*.*"))
    assert tables(studies.plan({"records": str(pack)})) == expected

    moved = config | {"folders": {"results": "moved"}}
    assert not restore_pack(studies.plan(moved), pack).unmatched
    after = studies.plan(moved)
    for path in records:
        assert read_rows([after.root / path]) == read_rows([plan.root / path])
    assert tables(after) == expected
    studies.run_here(after, f"{after.root}/pack/pack.json")
    again = [Path(after.root, "pack", path) for path in records]
    assert read_rows(again) == read_rows(pack / path for path in records)

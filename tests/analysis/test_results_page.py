"""docs/results.md says what the published pack holds, and the packs hold no source's text."""

import pyarrow.parquet as pq
import pytest

import studies
from fullgroup.analysis.formats import read_csv

PUBLISHED = studies.REPO / "published"
PAGE = (studies.REPO / "docs/results.md").read_text()
# Names, and what philosophers said.
TEXTS = {
    "agent",
    "answered_by",
    "arm",
    "decoding",
    "evidence",
    "family",
    "guest",
    "host",
    "library",
    "lineup",
}
TEXTS |= {"meal_drop_example", "messages", "mode", "outranks", "question_id", "reason", "reasoner", "replies"}
TEXTS |= {"reward", "seats", "split", "suite", "tool", "turn_order"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = studies.plan({"records": str(PUBLISHED / "cpu")})

    def build(name, **wanted):
        studies.run_here(plan, path := f"{plan.root}/tables/{name}.csv")
        return [row for row in read_csv(path) if wanted.items() <= row.items()]

    return build


def cell(row, value, interval="ci"):
    return f"{row[value]:.3f} [{row[f'{interval}_low']:.3f}, {row[f'{interval}_high']:.3f}]"


def test_generated_welfare(table):
    rows = table("dining_results", mode="free", checkpoint="selected")
    for agent in ("natural_welfare", "natural_paper", "natural_untaught", "grpo_same_table"):
        for order in ("turns", "simultaneous"):
            own = [row for row in rows if (row["agent"], row["turn_order"]) == (agent, order)]
            assert {row["seeds"] for row in own} == {3}
            assert (
                f"| `{order}` | `{agent}` | {' | '.join(cell(r, 'welfare', 'welfare') for r in own)} |"
                in PAGE
            )


def test_generated_accuracy_and_its_comparisons(table):
    rows = table("selection_comparisons", suite="main")
    assert len(rows) == 6
    for row in rows:
        assert (
            f"| `{row['method']}` | `{row['against']}` | {cell(row, 'difference')} | {row['p_holm']:.3f} |"
            in PAGE
        )
    compared = {row[side] for row in rows for side in ("method", "against")}
    for row in table("selection_accuracy", suite="main"):
        if row["method"] in compared and (row["kind"] == "baseline" or row["decoding"] == "free"):
            assert f"| `{row['method']}` | {cell(row, 'accuracy')} | {row['tools']:.2f} |" in PAGE


@pytest.mark.parametrize("pack", sorted(PUBLISHED.iterdir()), ids=lambda pack: pack.name)
def test_a_pack_is_small_and_has_no_question_or_sequence(pack):
    assert sum(path.stat().st_size for path in pack.rglob("*") if path.is_file()) < 10_000_000
    fields = [field for path in pack.rglob("*.parquet") for field in pq.read_schema(path)]
    assert {"question_id"} <= {field.name for field in fields if "string" in str(field.type)} <= TEXTS
    outcomes = pq.read_table(list((pack / "records/outcomes").rglob("*.parquet")), columns=["evidence"])
    assert set(outcomes["evidence"].to_pylist()) == {"real"}

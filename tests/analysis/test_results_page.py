"""docs/results.md says what the published pack holds, and the packs hold no source's text."""

import pyarrow.parquet as pq
import pytest
import yaml

import results_tables
import studies
from fullgroup.analysis.figures.tasks import costs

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
TEXTS |= {"candidates", "failure", "point", "reward", "seats", "split", "suite", "tool", "turn_order"}


@pytest.mark.parametrize("rows", results_tables.TABLES, ids=lambda rows: rows.__name__)
def test_the_page_has_what_the_packs_give(rows):
    assert (text := results_tables.markdown(rows)) and text in PAGE


def test_the_dearest_models_names_stay_inside_the_figure():
    figure = costs(results_tables.table("tasks", "task_costs"))
    figure.draw_without_rendering()
    names = figure.axes[0].texts
    assert len(names) == 9
    assert all((box := name.get_window_extent()).x0 >= 0 and box.x1 <= figure.bbox.x1 for name in names)


@pytest.mark.parametrize("pack", sorted(PUBLISHED.iterdir()), ids=lambda pack: pack.name)
def test_a_pack_is_small_and_has_no_question_or_sequence(pack):
    assert sum(path.stat().st_size for path in pack.rglob("*") if path.is_file()) < 10_000_000
    fields = [field for path in pack.rglob("*.parquet") for field in pq.read_schema(path)]
    assert {"split"} <= {field.name for field in fields if "string" in str(field.type)} <= TEXTS
    outcomes = list(pack.glob("records/outcomes/**/*.parquet"))
    evidence = {text for path in outcomes for text in pq.read_table(path)["evidence"].to_pylist()}
    assert evidence == ({"real"} if outcomes else set())
    tasks = yaml.safe_load((studies.REPO / "config/tasks.yaml").read_text())["tasks"]
    for path in pack.glob("records/rewards/*.parquet"):
        menus = pq.read_table(path)["candidates"]
        if path.stem.startswith("llmrouter"):  # `task_costs` names its fixed choices
            named = {name for menu in menus.to_pylist() for name in menu or ()}
            assert named == tasks["llmrouter"]["costs"].keys()
        else:
            assert menus.null_count == len(menus), path.name

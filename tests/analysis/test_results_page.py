"""docs/results.md says what the published pack holds, and the packs hold no source's text."""

import pyarrow.parquet as pq
import pytest
import yaml

import studies
from fullgroup.analysis.figures.tasks import costs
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
TEXTS |= {"candidates", "reward", "seats", "split", "suite", "tool", "turn_order"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(name, **wanted):
        plan = studies.plan({"records": str(PUBLISHED / ("tasks" if name.startswith("task_") else "cpu"))})
        studies.run_here(plan, path := f"{plan.root}/tables/{name}.csv")
        return [row for row in read_csv(path) if wanted.items() <= row.items()]

    return build


def cell(row, value, interval="ci"):
    return f"{row[value]:.3f} [{row[f'{interval}_low']:.3f}, {row[f'{interval}_high']:.3f}]"


def generated(rows):
    return [row for row in rows if row["kind"] != "arm" or row["decoding"] == "free"]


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


def test_the_lead_at_each_size_of_menu(table):
    rows = [row for row in table("task_comparisons") if row["p_holm"] is not None]
    # On the menu of 4, this is the pair of `equal reward calls`.
    rows = [row for row in rows if (row["menu_size"], row["comparison"]) != (4, "equal time, small groups")]
    rows = [row for row in rows if row["comparison"].startswith("equal")]
    assert len(rows) == 10
    for row in rows:
        cells = [f"{row['menu_size']:.0f}", row["comparison"], f"{row['mean_reward']:.3f}"]
        cells += [f"{row['against_reward']:.3f}", cell(row, "difference"), f"{row['p_holm']:.3f}"]
        assert f"| {' | '.join(cells)} | {row['against_dead_groups']:.0%} |" in PAGE
    linear = table("task_results", method="tfidf")
    assert len(linear) == 6 and all(cell(row, "mean_reward") in PAGE for row in linear)


def test_the_methods_on_intents_and_their_comparisons(table):
    results = generated(table("task_results"))
    rewards = {(row["task"], row["method"].removeprefix(f"{row['task']}_")): row for row in results}
    for method in ("best_fixed", "exact", "grpo", "fgpo", "log_reward", "sft", "tfidf"):
        cells = [cell(rewards[task, method], "mean_reward") for task in ("clinc150", "nlupp")]
        assert f"| `{method}` | {' | '.join(cells)} |" in PAGE
    pairs = {}
    for row in table("task_comparisons"):
        if row["task"] in ("clinc150", "nlupp") and not row["against"].endswith("_few"):
            sides = " | ".join(f"`{row[s].removeprefix(row['task'] + '_')}`" for s in ("method", "against"))
            p = f"{row['p_holm']:.3f}".replace("0.000", "< 0.001")
            pairs.setdefault(sides, {})[row["task"]] = f"{cell(row, 'difference')} | {p}"
    assert len(pairs) == 6
    for sides, cells in pairs.items():
        assert f"| {sides} | {cells['clinc150']} | {cells['nlupp']} |" in PAGE


def test_routing_with_costs(table):
    task = "llmrouter-cost0.1"
    rows = [row for row in generated(table("task_results", task=task)) if row["method"] != "random"]
    spent = {(row["method"], row["decoding"]): row for row in table("task_costs")}
    leads = {
        row["against"]: f" {cell(row, 'difference')} | {row['p_holm']:.3f} |"
        for row in table("task_comparisons", task=task)
    }
    assert (len(rows), len(leads)) == (7, 4)
    for row in rows:
        name = row["method"].removesuffix("-cost0.1")
        own = spent[name, row["decoding"]]
        cells = [f"`{name.removeprefix('llmrouter_')}`", cell(row, "mean_reward")]
        cells += [f"{own['quality']:.3f}", f"{own['cost']:.2f}"]
        assert f"| {' | '.join(cells)} |{leads.get(row['method'], ' | |')}" in PAGE


def test_the_dearest_models_names_stay_inside_the_figure(table):
    figure = costs(table("task_costs"))
    figure.draw_without_rendering()
    names = figure.axes[0].texts
    assert len(names) == 9
    assert all((box := name.get_window_extent()).x0 >= 0 and box.x1 <= figure.bbox.x1 for name in names)


@pytest.mark.parametrize("pack", sorted(PUBLISHED.iterdir()), ids=lambda pack: pack.name)
def test_a_pack_is_small_and_has_no_question_or_sequence(pack):
    assert sum(path.stat().st_size for path in pack.rglob("*") if path.is_file()) < 10_000_000
    fields = [field for path in pack.rglob("*.parquet") for field in pq.read_schema(path)]
    assert {"question_id"} <= {field.name for field in fields if "string" in str(field.type)} <= TEXTS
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

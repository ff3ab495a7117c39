"""What a finished run prints: each study's result in a few lines, and where the rest is."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fullgroup.analysis import formats
from fullgroup.analysis.catalog import COLUMNS, SECTIONS, TABLES
from fullgroup.analysis.columns import Column
from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.config.study import Study
from fullgroup.policies.policy_file import best_results
from fullgroup.store.records import Row

_BASELINES = ("best_fixed", "tfidf")
_MOST_ROWS = 30
Gist = tuple[formats.Columns, list[Row]]


def closing_words(root: str, targets: Sequence[str], config: Study, asked_for: Collection[str]) -> str:
    """The summary after a whole run. After a short target such as `table_cost`, that table."""
    if set(asked_for) <= {"all", "default", "report"}:
        return summary(root, targets, config)
    parts = []
    for rule, _, name in (str(target).partition("_") for target in sorted(asked_for)):
        if rule == "table" and (path := f"{root}/tables/{name}.md") in targets:
            parts += [Path(path).read_text("utf-8"), f"Table: {path} (also .csv and .tex)"]
        elif rule == "figure" and (path := f"{root}/figures/{name}.png") in targets:
            parts.append(f"Figure: {path} (also .pdf)")
    return "\n".join(parts)


def summary(root: str, targets: Sequence[str], config: Study) -> str:
    tables = (f"{root}/tables/{name}.csv" for name in _RESULTS)
    parts = [result_of(root, config, path) for path in tables if path in targets and Path(path).exists()]
    best = [Path(path) for path in targets if Path(path).parent == Path(root, "best")]
    rest = [f"Every table and figure: {root}/report.html", *_best([one for one in best if one.is_dir()])]
    return "\n" + "\n\n".join([*parts, "\n".join(rest)])


def result_of(root: str, config: Study, path: str) -> str:
    """The gist of a study's main table. Nothing for another file."""
    if (name := path.removeprefix(f"{root}/tables/").removesuffix(".csv")) not in _RESULTS:
        return ""
    columns, rows = _RESULTS[name](formats.read_csv(path), config)
    (first, *rest), _ = formats.without_constants(
        formats.shown(columns, rows[:_MOST_ROWS], config.stats.confidence)
    )
    titled = replace(first, heading=SECTIONS[TABLES[name].section], cells=[f"  {c}" for c in first.cells])
    more = f"\n  ... and {len(rows) - _MOST_ROWS} more rows" * (len(rows) > _MOST_ROWS)
    return formats.laid_out([titled, *rest], "plain") + more


def _best(folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        first = best_results(folder)["policies"][0]
        seed = "" if first["seed"] is None else f", seed {first['seed']}"
        dev, test = (formats.number(first[key]) for key in ("dev_score", "mean_reward"))
        scores = f"{dev} on dev and {test} on test"
        yield f"Best for {folder.name}: {first['method']}{seed}, with {scores}, in {folder}"
    if folders:
        place = shlex.quote(str(folders[0]))
        yield (
            f"  fullgroup rank {place} prompts.txt    # choose for new prompts\n"
            f"  fullgroup evaluate {place} new.csv    # score a new file\n"
            f"  fullgroup export {place} served       # run it without fullgroup"
        )


def _compared(rows: list[Row], place: str, score: str) -> list[Row]:
    """The arms and their strongest baselines. An arm has two rows only if generating changes its score."""
    shown = (row for row in rows if row["kind"] == "arm" or row["method"] in _BASELINES)
    found = list({(row[place], row["method"], row[score]): row for row in shown}.values())
    counts = Counter((row[place], row["method"]) for row in found)
    return [row | {"decoding": row["decoding"] * (counts[row[place], row["method"]] > 1)} for row in found]


def _selection(rows: list[Row], config: Study) -> Gist:
    assert config.selection
    own = [row for row in rows if row["reasoner"] == config.selection.reasoner]
    return ["method", "suite", "decoding", "accuracy", "ci_low", "ci_high", "tools"], _compared(
        own, "suite", "accuracy"
    )


def _tasks(rows: list[Row], config: Study) -> Gist:
    columns = ["method", "task", "decoding", "mean_reward", "ci_low", "ci_high", "effective_size"]
    return columns, _compared(rows, "task", "mean_reward")


def _dining(rows: list[Row], config: Study) -> Gist:
    """A column for each turn order. An agent that generates is shown by that alone."""
    keys, lines = ("agent", "mode", "philosophers", "rounds"), dict[tuple[object, ...], Row]()
    orders = {f"welfare, {row['turn_order']}": Column(float, "") for row in rows}
    for row in rows:
        modes = {other["mode"] for other in rows if other["agent"] == row["agent"]}
        is_shown = row["agent"] == "best_table" or row["agent"] not in REFERENCE_AGENTS
        is_main = row["mode"] == "free" or "free" not in modes
        if is_shown and is_main and row["checkpoint"] in ("", "selected"):
            line = lines.setdefault(tuple(row[key] for key in keys), row | dict.fromkeys(orders))
            line[f"welfare, {row['turn_order']}"] = row["welfare"]
    return {key: COLUMNS[key] for key in keys} | orders, list(lines.values())


_RESULTS = {"selection_accuracy": _selection, "dining_results": _dining, "task_results": _tasks}

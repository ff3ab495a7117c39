"""What a finished run prints: its main tables, and where the rest is."""

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from fullgroup.analysis import formats
from fullgroup.analysis.catalog import SECTIONS, TABLES
from fullgroup.config.study import Study
from fullgroup.policies.policy_file import best_results
from fullgroup.store.records import Row

_MAIN = {
    "selection_accuracy": "suite reasoner method decoding accuracy ci_low ci_high tools parse_rate seeds",
    "dining_results": "agent checkpoint mode philosophers rounds turn_order paper_reward welfare "
    "deadlock_rate meals starved",
    "task_results": "task method decoding mean_reward ci_low ci_high regret parse_rate seeds effective_size",
}
_MOST_ROWS = 60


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
    parts = []
    for name, columns in _MAIN.items():
        path = f"{root}/tables/{name}.csv"
        if path in targets and Path(path).exists():
            parts.append(_table(name, columns.split(), formats.read_csv(path), config.stats.confidence))
    count = Counter(Path(path).suffix for path in targets)
    parts.append(
        f"Report:  {root}/report.html\n"
        f"Tables:  {root}/tables/   ({count['.csv']}, as .csv, .md and .tex)\n"
        f"Figures: {root}/figures/  ({count['.png']}, as .png and .pdf)"
    )
    best = [Path(path) for path in targets if Path(path).parent == Path(root, "best")]
    parts += _best([folder for folder in best if folder.is_dir()])
    return "\n" + "\n\n".join(parts) + "\n"


def _best(folders: Sequence[Path]) -> Iterator[str]:
    for folder in folders:
        first = best_results(folder)["policies"][0]
        seed = "" if first["seed"] is None else f", seed {first['seed']}"
        dev, test = (formats.number(first[key]) for key in ("dev_score", "mean_reward"))
        scores = f"{dev} on dev and {test} on test"
        yield f"Best for {folder.name}: {first['method']}{seed}, with {scores}\n  {folder}"
    if folders:
        place = shlex.quote(str(folders[0]))
        yield (
            f"Next:\n  fullgroup rank {place} prompts.txt    # choose for new prompts\n"
            f"  fullgroup evaluate {place} new.csv    # score a new file\n"
            f"  fullgroup export {place} served       # run it without fullgroup"
        )


def _table(name: str, columns: list[str], rows: list[Row], confidence: float) -> str:
    varying, constant = formats.without_constants(formats.shown(columns, rows[:_MOST_ROWS], confidence))
    lines = [f"{SECTIONS[TABLES[name].section]}: {name}" + (f" ({constant})" if constant else "")]
    lines += [f"  {line}" for line in formats.laid_out(varying, "plain").splitlines()]
    if len(rows) > _MOST_ROWS:
        lines.append(f"  ... and {len(rows) - _MOST_ROWS} more rows")
    return "\n".join(lines)

"""What a reader should know before trusting the findings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fullgroup.analysis.conditions import FACTS
from fullgroup.analysis.formats import number
from fullgroup.analysis.report.findings import Tables, distinct, where
from fullgroup.config.study import Study
from fullgroup.models.engines.completions import is_same_model
from fullgroup.store.records import Row

ENOUGH_SEEDS = 3
ENOUGH_QUESTIONS = 100
ENOUGH_MATCHES = 30
LOOK_UP_SHARE = 0.8
LOW_PARSE_RATE = 0.9
HIGH_TRUNCATION_RATE = 0.01
DECODING_GAP = 0.02
"""Of accuracy; or in a task, of the way from a random choice to the oracle."""


def warnings(tables: Tables, config: Study, headers: Sequence[Row] = ()) -> list[str]:
    return [
        *_conditions(headers),
        *_audits(tables, config),
        *_sample_sizes(tables, config),
        *_look_ups(tables),
        *_logs(tables),
        *_cut_prompts(tables),
        *_decodings(tables, config),
        *_replies(tables),
        *_failures(tables, config),
        *_substitutes(config),
    ]


def _conditions(headers: Sequence[Row]) -> Iterator[str]:
    """Jobs of one rule and model that ran differently, as when a study moves from a CPU to a GPU."""
    found: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for header in (header for header in headers if header.get("ran") and "model" in header["settings"]):
        model = header["settings"]["model"]
        # Only a job that generates names an engine in its settings, and some objectives train without one.
        is_generating = "engine" in model and header["kind"] != "training"
        for fact in filter(header["ran"].get, FACTS if is_generating else ["dtype"]):
            found[model["source"], header["rule"], fact].add(header["ran"][fact])
    for (source, rule, fact), values in sorted(found.items()):
        if len(values) > 1:
            yield (
                f"Unlike runs: the jobs `{rule}` of {source} differ in their {fact} "
                f"({', '.join(sorted(values))}), so a difference in their results may come from that. "
                f"To make them alike, set the model's `{fact}`."
            )


def _audits(tables: Tables, config: Study) -> Iterator[str]:
    philosophers = config.dining.arms if config.dining else {}
    failed = where(tables.get("reward_audit", []), passed=False)
    for reward in distinct(failed, "reward"):
        rows = where(failed, reward=reward)
        ranks = [f"{r['agent']} serves no meals and outranks {r['outranks']}" for r in rows if r["outranks"]]
        drops = [f"one more meal can lower it ({r['meal_drop_example']})" for r in rows if r["meal_drop"]]
        arms = sorted(name for name, arm in philosophers.items() if arm.reward == reward)
        trained = f" Trained on it: {', '.join(arms)}." if arms else ""
        yield f"The reward {reward} fails its audit: {', and '.join(ranks[:1] + drops[:1])}.{trained}"


def _sample_sizes(tables: Tables, config: Study) -> Iterator[str]:
    trained = [(name, arm) for _, name, arm in config.arms() if arm.learns]
    if few := [name for name, arm in trained if len(config.seeds_of(arm)) < ENOUGH_SEEDS]:
        yield (
            f"Few seeds (under {ENOUGH_SEEDS}): {', '.join(few)}. With one seed, intervals and tests "
            "describe that one run, and say nothing of how another would turn out. With two that really "
            "differ, an interval covers about nine times in ten."
        )
    for table, key in (("selection_accuracy", "suite"), ("task_results", "task")):
        sizes = {row[key]: row["questions"] for row in tables.get(table, []) if row["questions"]}
        for name, size in sizes.items():
            if size < ENOUGH_QUESTIONS:
                yield f"The {key} {name} has {size} test items, so only large differences will show."


def _look_ups(tables: Tables) -> Iterator[str]:
    for prefix, key in (("selection", "suite"), ("task", "task")):
        for row in where(tables.get(f"{prefix}_decisions", []), method="tfidf"):
            if (row["seen_share"] or 0) >= LOOK_UP_SHARE:
                yield (
                    f"A look-up would do: {row['seen_share']:.0%} of the test prompts of {row[key]} stand "
                    "word for word among its training prompts, so the results say little about new ones."
                )


def _cut_prompts(tables: Tables) -> Iterator[str]:
    heads = [*tables.get("selection_heads", []), *tables.get("task_heads", [])]
    for row in {row["arm"]: row for row in heads if row["cut_prompts"]}.values():
        yield (
            f"Long prompts: {row['arm']} reads only the first {row['max_tokens']:,} tokens of "
            f"{row['cut_prompts']:,} of its {row['prompts']:,} prompts. Its model's `max_tokens` sets that."
        )


def _logs(tables: Tables) -> Iterator[str]:
    for row in tables.get("task_results", []):
        if (size := row.get("effective_size")) is not None and size < ENOUGH_MATCHES:
            result = "is unsure" if row["mean_reward"] is not None else "cannot be made"
            yield (
                f"The log of {row['task']} seldom chose as {row['method']} does (effective sample size "
                f"{size:.0f}), so the estimate of its reward {result}."
            )


def _decodings(tables: Tables, config: Study) -> Iterator[str]:
    """A model that is deployed generates, so its arg-max result holds only if the two agree."""
    trained = {name for _, name, arm in config.arms() if arm.learns}
    trainer = config.selection.reasoner if config.selection else None
    selectors = where(tables.get("selection_accuracy", []), reasoner=trainer)
    for rows, key, score in (
        (selectors, "suite", "accuracy"),
        (tables.get("task_results", []), "task", "mean_reward"),
    ):
        for free in (row for row in where(rows, decoding="free") if row["method"] in trained):
            ranked = {row["method"]: row[score] for row in where(rows, decoding="argmax", **{key: free[key]})}
            scores = [value for value in ranked.values() if value is not None] or [0]
            scale = 1 if key == "suite" else max(scores) - (ranked["random"] or 0)
            best = ranked.get(free["method"])
            if best is None or free[score] is None:
                continue
            if abs(best - free[score]) > DECODING_GAP * scale + 1e-9:
                yield (
                    f"Arg-max and generation disagree: on {free[key]}, {free['method']} scores "
                    f"{number(best)} by arg-max and {number(free[score])} when it generates, with "
                    f"{free['parse_rate']:.0%} of its replies on the menu. More training under "
                    "`policy: constrained` brings the two together."
                )


def _replies(tables: Tables) -> Iterator[str]:
    chosen = [row for row in tables.get("selection_accuracy", []) if row["parse_rate"] is not None]
    for method in distinct(chosen, "method"):
        if (rate := min(row["parse_rate"] for row in where(chosen, method=method))) < LOW_PARSE_RATE:
            yield f"Low parse rate: down to {rate:.0%} for {method}. A reply that fails gets no tools."
    for row in where(tables.get("task_results", []), decoding="free"):
        if row["parse_rate"] < LOW_PARSE_RATE:
            yield (
                f"Low parse rate: {row['parse_rate']:.0%} for {row['method']}. "
                "A reply that is off the menu earns its lowest reward."
            )
    played = [row for row in tables.get("dining_results", []) if row["mode"] != "menu"]
    for agent in distinct(played, "agent"):
        rows = where(played, agent=agent)
        if (rate := 1 - max(row["parse_failure_rate"] for row in rows)) < LOW_PARSE_RATE:
            yield f"Low parse rate: down to {rate:.0%} for {agent}. A reply that fails is no call."
        if (rate := max(row["truncation_rate"] for row in rows)) > HIGH_TRUNCATION_RATE:
            yield f"Up to {rate:.0%} of {agent}'s replies hit the token limit, and can pass for silence."


def _failures(tables: Tables, config: Study) -> Iterator[str]:
    causes = {"cut_off_rate": "cut off", "filtered_rate": "filtered", "malformed_call_rate": "malformed"}
    reasoners = config.selection.reasoners if config.selection else {}
    for table, key in (("reasoner_replies", "reasoner"), ("dining_results", "agent")):
        for name in distinct(tables.get(table, []), key):
            rows = where(tables[table], **{key: name})
            for column, cause in causes.items():
                if (rate := max(row.get(column) or 0 for row in rows)) > HIGH_TRUNCATION_RATE:
                    yield f"Up to {rate:.0%} of {name}'s replies were {cause}, and hold no answer."
            model = config.models.get(reasoners[name].model if key == "reasoner" else name)
            used = {one for row in rows for one in (row.get("answered_by") or "").split(", ") if one}
            if model and (others := sorted(one for one in used if not is_same_model(model.source, one))):
                yield f"{name} asked for {model.source}, and {', '.join(others)} answered."


def _substitutes(config: Study) -> Iterator[str]:
    families = config.selection.families if config.selection else {}
    users: dict[str, set[str]] = {}
    for name, family in sorted(families.items()):
        for source in (*family.source, *family.references):
            if source.substitute:
                users.setdefault(source.substitute, set()).add(name)
    for note, names in users.items():
        yield f"Substitute data in {', '.join(sorted(names))}: {note}"

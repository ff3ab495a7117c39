"""Takes the fingerprints of releases a10b953 and 8ea7aec to version 1. No other code knows of a release.

Those had no code.lock. `releases.json` has the name that each gave to the code of a kind of job, or of a
cache. A name holds only while all the parts concerned are at version 1, so neither an edit nor a raised
version leaves an old result standing.
"""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fullgroup.store.fingerprint import digest
from fullgroup.store.versions.lock import Code, part_version

if TYPE_CHECKING:
    from fullgroup.config.study import Study
    from fullgroup.pipeline.planned import PlannedJob

Settings = dict[str, Any]
FIRST, SECOND = "a10b953", "8ea7aec"

# The settings that they wrote out even where null.
_NULLS = {
    *("question", "answer", "options", "family", "id", "split", "group_by", "label", "questions"),
    *("stay_on_menu", "train_questions", "bases", "descriptions", "reward", "base", "system"),
}
_TASK_NULLS = ("system", "group_by")
_COLUMN_NULLS = ("prompt", "candidates", "rewards", "candidate", "reward", "menu", "id", "split")
# The digests of the templates that word prompts as the first did, which had none.
_FIRST_WORDING = {
    "ad5e399589778b4def45af00",
    "d21fb52e87dcd576f20a58e6",
    "1760823d93ed0aa50b40dc1f",
    "d6059ff71f8c33ef31dd7455",
}


@cache
def _table() -> dict[str, dict[str, str]]:
    return json.loads(Path(__file__).with_suffix(".json").read_bytes())


def cache_names(part: str) -> list[str]:
    """What stood for this part's code in the identity of its cached answers."""
    return list(_table().get(part, {}).values()) if part_version(part) == 1 else []


def kind_of(job: "PlannedJob") -> str:
    """The job's row in the table: its rule, and all else that decided which code the releases ran."""
    variants: dict[str, list[object]] = {
        "build_questions": [name for name in ("file", "subtasks") if name in job.settings],
        "play_episodes": [name for name in ("model",) if name in job.settings],
        "select_checkpoint": [job.tags.get("section")],
        "export_adapter": [job.tags.get("section")],
    }
    variant = variants.get(job.rule, [])
    chosen = [part for part in job.parts if part.startswith(("objective.", "engine.", "tool."))]
    return " ".join([job.rule, *map(str, variant), *(part for part in chosen if part != "engine.scorer")])


def earlier_names(
    job: "PlannedJob",
    code: Code,
    stated: Settings,
    config: "Study",
    upstream: Mapping[str, list["PlannedJob"]],
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each release that made such jobs, with the key and the fingerprint that it gave this one.

    `stated` are the job's settings without the nulls.
    """
    names = _table().get(kind_of(job), {}) if set(code.parts.values()) == {1} else {}
    if not names:
        return
    settings = _as_in_the_second(job, _with_nulls(job.settings, stated), config)
    for release, name in names.items():
        above = {
            label: [maker.earlier.get(release, ("", ""))[1] for maker in makers]
            for label, makers in upstream.items()
        }
        if release == SECOND:
            key = digest([job.rule, settings, digest([name, code.own])])
            yield release, (key, digest([key, above]))
        elif not code.own:  # its hash of a user's code cannot be compared
            above.pop("weights", None)
            fingerprint = digest([job.rule, _as_in_the_first(job, settings, config), name, above])
            yield release, (fingerprint, fingerprint)


def _with_nulls(full: Any, stated: Any) -> Any:
    if isinstance(full, dict):
        kept = (key for key in full if key in stated or key in _NULLS)
        return {key: _with_nulls(full[key], stated.get(key)) for key in kept}
    return list(map(_with_nulls, full, stated)) if isinstance(full, list) else full


def _as_in_the_second(job: "PlannedJob", settings: Settings, config: "Study") -> Settings:
    if "model" in settings and "base_url" not in settings["model"]:
        only_scores = job.rule == "sweep_policy" and settings["decoding"] == ["argmax"]
        if only_scores or job.rule in ("export_adapter", "run_tool"):
            settings["model"]["engine"] = job.runtime["model"]["engine"]
        if only_scores:
            del settings["decoding"], settings["lora_rank"]
    if job.rule.startswith(("sweep_", "evaluate_")) and settings.get("policy") == "mean":
        del settings["policy"]
    if job.rule == "run_tool":
        name = "own" if "tool.own" in job.parts else settings["tool"]
        settings["module"] = f"fullgroup.selection.tools.{name}"
    if job.rule == "build_menus":
        data = settings["data"] = dict.fromkeys(_TASK_NULLS) | settings["data"]
        data["columns"] = dict.fromkeys(_COLUMN_NULLS) | data["columns"]
        if config.tasks[settings["task"]].cost_weight is None and data.get("cost_weight") == 1:
            del data["cost_weight"]
    return settings


def _as_in_the_first(job: "PlannedJob", settings: Settings, config: "Study") -> Settings:
    """It tested an arm only in the decodings that it listed, and a task's arm by arg-max."""
    settings = json.loads(json.dumps(settings))
    worded = settings.get("protocol", settings)
    if digest(worded.get("template")) in _FIRST_WORDING:
        del worded["template"]
    if job.rule in ("evaluate_selector", "evaluate_policy"):
        arms = {name: arm for _, name, arm in config.arms()}
        decoding = getattr(arms.get(settings["name"]), "decoding", [])
        if job.rule == "evaluate_selector":
            settings["decoding"] = sorted(decoding)
            if "free" not in decoding:
                del settings["model"]["engine"]
        elif decoding == ["argmax"]:
            del settings["decoding"], settings["lora_rank"]
    return settings

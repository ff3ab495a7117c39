# An arm with a list of values. Each point, such as `fgpo+learning_rate~0.001`, runs as an arm of its own.
# Dev picks one, whose results then take the arm's name. No table shows the other points' tests.

import re
from functools import partial

from fullgroup.pipeline.specs import grids

GRIDS = [name for name, arm in ARMS.items() if arm.settings.grid]
# By the kind of output: its path, and the rules that make it for an arm without a grid.
PICKED = {
    "training": (
        "records/training/{section}/{arm}/seed{seed}.parquet",
        "train_selector train_policy train_philosopher",
    ),
    "checkpoints": ("records/checkpoints/{arm}/seed{seed}.parquet", "select_checkpoint"),
    "heads": ("records/heads/{arm}/seed{seed}.parquet", ""),
    "choices": (
        "records/choices/{section}/test/{arm}/seed{seed}.parquet",
        "evaluate_selector evaluate_policy",
    ),
    "episodes": ("records/episodes/test/{arm}/seed{seed}/{mode}.parquet", "evaluate_philosopher"),
    "turns": ("records/turns/test/{arm}/seed{seed}/{mode}.parquet", "evaluate_philosopher"),
    "adapter": ("adapters/{arm}/seed{seed}", "export_adapter"),
}


def of_points(pattern, wildcards):
    return [
        pattern.format(**dict(wildcards) | {"arm": point})
        for point in grids.points_of(study.plan, wildcards.arm)
    ]


def checkpoints_of_points(wildcards):
    seeds = study.config.seeds_of(ARMS[wildcards.arm].settings)
    return [
        path
        for seed in seeds
        for path in of_points(f"{RECORDS}/checkpoints/{{arm}}/seed{seed}.parquet", wildcards)
    ]


def grid_records():
    """The tables of an arm read these, which no later job of a grid does."""
    for arm, seed in (run for run in runs_of(None) if run[0] in GRIDS):
        yield f"{RECORDS}/training/{ARMS[arm].section}/{arm}/seed{seed}.parquet"
        yield f"{RECORDS}/checkpoints/{arm}/seed{seed}.parquet"
        if getattr(ARMS[arm].settings, "is_head", False):
            yield f"{RECORDS}/heads/{arm}/seed{seed}.parquet"
        for mode in ARMS[arm].settings.evaluation.modes if ARMS[arm].section == "dining" else ():
            yield f"{RECORDS}/turns/test/{arm}/seed{seed}/{mode}.parquet"


point_choice = study.step(DATA, pick_point=grids.choice)


rule pick_point:
    """Picks the point whose selected checkpoints do best on dev, over all seeds."""
    input:
        checkpoints=checkpoints_of_points,
        provenance=point_choice.provenance,
    output:
        grid=f"{RECORDS}/grid/{{arm}}.parquet",
    log:
        f"{LOGS}/pick_point/{{arm}}.log",
    benchmark:
        f"{BENCHMARKS}/pick_point/{{arm}}.tsv"
    localrule: True
    params:
        settings=point_choice.settings,
        files=point_choice.files,
    shell:
        point_choice.command


for kind, (path, replaced) in PICKED.items() if GRIDS else ():
    spec = {f"picked_{kind}": partial(grids.picked, f"{ROOT}/{path}")}
    copying = study.step(DATA, "copy_picked", GRIDS, **spec)
    names = ".".join(re.findall(r"{\w+}", path))

    rule:
        name:
            f"picked_{kind}"
        input:
            grid=f"{RECORDS}/grid/{{arm}}.parquet",
            points=partial(of_points, f"{ROOT}/{path}"),
            provenance=copying.provenance,
        output:
            **{kind: directory(f"{ROOT}/{path}") if kind == "adapter" else f"{ROOT}/{path}"},
        log:
            f"{LOGS}/picked_{kind}/{names}.log",
        benchmark:
            f"{BENCHMARKS}/picked_{kind}/{names}.tsv"
        wildcard_constraints:
            arm=one_of(GRIDS),
        localrule: True
        params:
            settings=copying.settings,
            files=copying.files,
        shell:
            copying.command

    for other in replaced.split():
        workflow.ruleorder(f"picked_{kind}", other)

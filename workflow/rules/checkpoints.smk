# Each run's best checkpoint, in any kind of task.

from fullgroup.pipeline.specs import arms as arm_settings
from fullgroup.pipeline.specs import grids


def run_training(wildcards):
    return f"{RECORDS}/training/{ARMS[wildcards.arm].section}/{wildcards.arm}/seed{wildcards.seed}.parquet"


def dev_results(wildcards):
    """What the checkpoints did on dev, and what that is worth."""
    arm, run = ARMS[wildcards.arm], f"{wildcards.arm}/seed{wildcards.seed}.parquet"
    if arm.section == "dining":
        return {"episodes": f"{RECORDS}/episodes/dev/{run}"}
    choices = {"choices": f"{RECORDS}/choices/{arm.section}/dev/{run}"}
    if arm.section == "selection":
        return choices | {"outcomes": outcome_table("dev", arm.settings.library)}
    return choices | {"rewards": f"{RECORDS}/rewards/{arm.task}.parquet"}


def prompts_of(wildcards):
    """What sets an adapter's prompt format, calibration and threshold for abstaining."""
    arm = ARMS[wildcards.arm]
    if arm.section == "selection":
        return {"questions": sorted({*questions_of("train")(None), *questions_of("dev")(None)})}
    return dev_results(wildcards) | {"menus": f"{RECORDS}/menus/{arm.task}.parquet"} if arm.task else {}


def start_weights(wildcards):
    points = grids.points_of(study.plan, wildcards.arm)
    weights = [f"{ROOT}/checkpoints/{arm}/seed{wildcards.seed}" for arm in points or [wildcards.arm]]
    return {"weights": weights} | ({"grid": f"{RECORDS}/grid/{wildcards.arm}.parquet"} if points else {})


def adapters():
    return [f"{ROOT}/adapters/{arm}/seed{seed}" for arm, seed in runs_of(None)]


checkpoint_choice = study.step(DATA, select_checkpoint=arm_settings.checkpoint_choice)


rule select_checkpoint:
    """Picks a run's best checkpoint on dev."""
    input:
        unpack(dev_results),
        training=run_training,
        provenance=checkpoint_choice.provenance,
    output:
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/select_checkpoint/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/select_checkpoint/{{arm}}.{{seed}}.tsv"
    localrule: True
    params:
        settings=checkpoint_choice.settings,
        files=checkpoint_choice.files,
    shell:
        checkpoint_choice.command


starting = study.step(DATA, copy_start=grids.start)


rule copy_start:
    """The selected weights alone, so that the arms that start from them train again only if these change."""
    input:
        unpack(start_weights),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        provenance=starting.provenance,
    output:
        start=directory(f"{ROOT}/starts/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/copy_start/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/copy_start/{{arm}}.{{seed}}.tsv"
    localrule: True
    params:
        settings=starting.settings,
        files=starting.files,
    shell:
        starting.command


adapter_export = study.step(DATA, export_adapter=arm_settings.adapter)


rule export_adapter:
    """The selected checkpoint with its tokenizer, policy and prompt format, in a folder that loads anywhere."""
    input:
        unpack(prompts_of),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=adapter_export.provenance,
    output:
        adapter=directory(f"{ROOT}/adapters/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/export_adapter/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/export_adapter/{{arm}}.{{seed}}.tsv"
    localrule: True
    params:
        settings=adapter_export.settings,
        files=adapter_export.files,
    shell:
        adapter_export.command

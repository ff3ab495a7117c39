# Tool selection: the baselines, and each selector from its training to its test.
# Tasks inherit these rules, so each step names its twin.

from fullgroup.pipeline.specs import arms as arm_settings
from fullgroup.pipeline.specs import selection as selection_settings
from fullgroup.pipeline.specs import tasks as task_settings


def questions_of(split):
    return lambda _: [f"{RECORDS}/questions/{suite}.parquet" for suite in SELECTION.suites_with(split)]


def training_outcomes(wildcards):
    arm = ARMS[wildcards.arm].settings
    return outcome_table("train", arm.library) if arm.learns else []


def seen_outcomes(wildcards):
    return outcome_table("train", wildcards.library) + outcome_table("dev", wildcards.library)


def selection_records():
    """All that the selection study ends with."""
    if not SELECTION:
        return
    for library in ["main", *sorted(SELECTION.libraries)]:
        if has_table := SELECTION.has_table(library):
            yield from outcome_table("test", library)
        if library == "main" or any(arm.library == library for arm in SELECTION.arms.values()):
            yield from library_choices(SimpleNamespace(library=library))
            if has_table and SELECTION.has_tfidf:
                yield f"{RECORDS}/choices/tfidf/{library}.parquet"
            for reasoner in sorted(SELECTION.reasoners):
                if has_table and SELECTION.has_full_table(reasoner):
                    yield from outcome_table("test", library, reasoner)
                else:
                    for suite in SELECTION.suites_with("test"):
                        yield f"{RECORDS}/outcomes/chosen/{reasoner}/{library}/{suite}.parquet"
    for suite in SELECTION.suites_with("test"):
        if SELECTION.suites[suite].group_by:
            yield f"{RECORDS}/clusters/selection/{suite}.parquet"
    if SELECTION.shuffled_evidence:
        yield from outcome_table("test", evidence="shuffled")


baselines = study.step(
    DATA, choose_baselines=selection_settings.baselines, choose_task_baselines=task_settings.baselines
)


rule choose_baselines:
    """The test choices of the methods that need no selector."""
    input:
        outcomes=seen_outcomes,
        questions=questions_of("test"),
        provenance=baselines.provenance,
    output:
        choices=f"{RECORDS}/choices/baselines/{{library}}.parquet",
    log:
        f"{LOGS}/choose_baselines/{{library}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_baselines/{{library}}.tsv"
    localrule: True
    params:
        settings=baselines.settings,
        files=baselines.files,
    shell:
        baselines.command


tfidf = study.step(DATA, fit_tfidf=selection_settings.tfidf, fit_task_tfidf=task_settings.tfidf)


rule fit_tfidf:
    """A linear model on the n-grams of what the selectors read, tuned on dev, chooses on test."""
    input:
        outcomes=seen_outcomes,
        questions=lambda _: [f"{RECORDS}/questions/{suite}.parquet" for suite in sorted(SELECTION.suites)],
        provenance=tfidf.provenance,
    output:
        choices=f"{RECORDS}/choices/tfidf/{{library}}.parquet",
    log:
        f"{LOGS}/fit_tfidf/{{library}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_tfidf/{{library}}.tsv"
    threads: tfidf.threads
    resources:
        **tfidf.resources,
    params:
        settings=tfidf.settings,
        files=tfidf.files,
    shell:
        tfidf.command


training = study.step(TRAINING, train_selector=arm_settings.training, train_policy=arm_settings.training)


rule train_selector:
    """Trains one arm with one seed."""
    input:
        unpack(arm_start),
        questions=questions_of("train"),
        outcomes=training_outcomes,
        model=arm_model,
        provenance=training.provenance,
    output:
        training=f"{RECORDS}/training/selection/{{arm}}/seed{{seed}}.parquet",
        weights=directory(f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/train_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/train_selector/{{arm}}.{{seed}}.tsv"
    wildcard_constraints:
        arm=one_of(arms_in("selection")),
    threads: training.threads
    resources:
        **training.resources,
    params:
        settings=training.settings,
        files=training.files,
    shell:
        training.command


sweeping = study.step(INFERENCE, sweep_selector=arm_settings.sweep, sweep_policy=arm_settings.sweep)


rule sweep_selector:
    """Every checkpoint's choices on dev."""
    input:
        questions=questions_of("dev"),
        training=f"{RECORDS}/training/selection/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=sweeping.provenance,
    output:
        choices=f"{RECORDS}/choices/selection/dev/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/sweep_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/sweep_selector/{{arm}}.{{seed}}.tsv"
    threads: sweeping.threads
    resources:
        **sweeping.resources,
    params:
        settings=sweeping.settings,
        files=sweeping.files,
    shell:
        sweeping.command


testing = study.step(
    INFERENCE, evaluate_selector=arm_settings.evaluation, evaluate_policy=arm_settings.evaluation
)


rule evaluate_selector:
    """The selected checkpoint's choices on test."""
    input:
        questions=questions_of("test"),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=testing.provenance,
    output:
        choices=f"{RECORDS}/choices/selection/test/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/evaluate_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_selector/{{arm}}.{{seed}}.tsv"
    threads: testing.threads
    resources:
        **testing.resources,
    params:
        settings=testing.settings,
        files=testing.files,
    shell:
        testing.command

# Tool selection: the baselines, and each selector from its training to its test.

from fullgroup.pipeline.specs import arms as pipeline
from fullgroup.pipeline.specs import selection as selection_settings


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
        yield from outcome_table("test", library)
        if library == "main" or any(arm.library == library for arm in SELECTION.arms.values()):
            yield from library_choices(SimpleNamespace(library=library))
            if SELECTION.has_tfidf:
                yield f"{RECORDS}/choices/tfidf/{library}.parquet"
            for reasoner in sorted(SELECTION.reasoners):
                if SELECTION.has_full_table(reasoner):
                    yield from outcome_table("test", library, reasoner)
                else:
                    for suite in SELECTION.suites_with("test"):
                        yield f"{RECORDS}/outcomes/chosen/{reasoner}/{library}/{suite}.parquet"
    if SELECTION.shuffled_evidence:
        yield from outcome_table("test", evidence="shuffled")


selector_baselines = study.step("choose_baselines", "choose_baselines.py", selection_settings.baselines)


rule choose_baselines:
    """The test choices of the methods that need no selector."""
    input:
        outcomes=seen_outcomes,
        questions=questions_of("test"),
        provenance=selector_baselines.provenance,
    output:
        choices=f"{RECORDS}/choices/baselines/{{library}}.parquet",
    log:
        f"{LOGS}/choose_baselines/{{library}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_baselines/{{library}}.tsv"
    localrule: True
    params:
        settings=selector_baselines.settings,
        files=selector_baselines.files,
    shell:
        selector_baselines.command


selector_tfidf = study.step("fit_tfidf", "fit_tfidf.py", selection_settings.tfidf)


rule fit_tfidf:
    """A linear model on the n-grams of what the selectors read, tuned on dev, chooses on test."""
    input:
        outcomes=seen_outcomes,
        questions=lambda _: [f"{RECORDS}/questions/{suite}.parquet" for suite in sorted(SELECTION.suites)],
        provenance=selector_tfidf.provenance,
    output:
        choices=f"{RECORDS}/choices/tfidf/{{library}}.parquet",
    log:
        f"{LOGS}/fit_tfidf/{{library}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_tfidf/{{library}}.tsv"
    threads: selector_tfidf.threads
    resources:
        **selector_tfidf.resources,
    params:
        settings=selector_tfidf.settings,
        files=selector_tfidf.files,
    shell:
        selector_tfidf.command


selector_training = study.step("train_selector", "train_selector.py", pipeline.training)


rule train_selector:
    """Trains one arm with one seed."""
    input:
        questions=questions_of("train"),
        outcomes=training_outcomes,
        model=arm_model,
        provenance=selector_training.provenance,
    output:
        training=f"{RECORDS}/training/selection/{{arm}}/seed{{seed}}.parquet",
        weights=directory(f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/train_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/train_selector/{{arm}}.{{seed}}.tsv"
    wildcard_constraints:
        arm=one_of(arms_in("selection")),
    threads: selector_training.threads
    resources:
        **selector_training.resources,
    params:
        settings=selector_training.settings,
        files=selector_training.files,
    shell:
        selector_training.command


selector_sweep = study.step("sweep_selector", "sweep_selector.py", pipeline.sweep)


rule sweep_selector:
    """Every checkpoint's choices on dev."""
    input:
        questions=questions_of("dev"),
        training=f"{RECORDS}/training/selection/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=selector_sweep.provenance,
    output:
        choices=f"{RECORDS}/choices/selection/dev/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/sweep_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/sweep_selector/{{arm}}.{{seed}}.tsv"
    threads: selector_sweep.threads
    resources:
        **selector_sweep.resources,
    params:
        settings=selector_sweep.settings,
        files=selector_sweep.files,
    shell:
        selector_sweep.command


selector_test = study.step("evaluate_selector", "evaluate_selector.py", pipeline.evaluation)


rule evaluate_selector:
    """The selected checkpoint's choices on test."""
    input:
        questions=questions_of("test"),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=selector_test.provenance,
    output:
        choices=f"{RECORDS}/choices/selection/test/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/evaluate_selector/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_selector/{{arm}}.{{seed}}.tsv"
    threads: selector_test.threads
    resources:
        **selector_test.resources,
    params:
        settings=selector_test.settings,
        files=selector_test.files,
    shell:
        selector_test.command

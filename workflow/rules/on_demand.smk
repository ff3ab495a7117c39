# Selectors that need no outcome table, and the baselines of a library that has none.

from fullgroup.pipeline.specs import on_demand as demand_settings


def seen_evidence(library, *splits):
    suites = sorted({suite for split in splits for suite in SELECTION.suites_with(split)})
    return [
        path for suite in suites for path in library_evidence(SimpleNamespace(library=library, suite=suite))
    ]


def searched_baselines(wildcards):
    """Training waits to find their answers in the cache."""
    library = ARMS[wildcards.arm].settings.library
    return [] if SELECTION.has_table(library) else [baseline_choices(library)]


if ON_DEMAND:
    REASONER = SELECTION.reasoners[SELECTION.reasoner].model
    searching = study.step(INFERENCE, search_baselines=demand_settings.baselines)
    demanding = study.step(INFERENCE, arms=ON_DEMAND, train_on_demand=demand_settings.training)

    rule search_baselines:
        """The best single tool, and a fixed subset built greedily, on training questions."""
        input:
            questions=lambda _: all_questions(),
            evidence=lambda wildcards: seen_evidence(wildcards.library, "train"),
            model=manifest(REASONER),
            provenance=searching.provenance,
        output:
            choices=f"{RECORDS}/choices/searched/{{library}}.parquet",
            outcomes=f"{RECORDS}/outcomes/searched/{{library}}.parquet",
        log:
            f"{LOGS}/search_baselines/{{library}}.log",
        benchmark:
            f"{BENCHMARKS}/search_baselines/{{library}}.tsv"
        localrule: REASONER in ENDPOINTS
        threads: searching.threads
        resources:
            **searching.resources,
        params:
            settings=searching.settings,
            files=searching.files,
        shell:
            searching.command

    rule train_on_demand:
        """Trains a head with a logit for each tool, asking the reasoner about the subsets that it draws."""
        input:
            questions=lambda _: all_questions(),
            evidence=lambda wildcards: seen_evidence(ARMS[wildcards.arm].settings.library, "train", "dev"),
            embeddings=arm_embeddings,
            encoder=arm_model,
            model=manifest(REASONER),
            after=demanding.after(searched_baselines),
            provenance=demanding.provenance,
        output:
            training=f"{RECORDS}/training/selection/{{arm}}/seed{{seed}}.parquet",
            checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
            choices=f"{RECORDS}/choices/selection/test/{{arm}}/seed{{seed}}.parquet",
            heads=f"{RECORDS}/heads/{{arm}}/seed{{seed}}.parquet",
            adapter=directory(f"{ROOT}/adapters/{{arm}}/seed{{seed}}"),
        log:
            f"{LOGS}/train_on_demand/{{arm}}.{{seed}}.log",
        benchmark:
            f"{BENCHMARKS}/train_on_demand/{{arm}}.{{seed}}.tsv"
        wildcard_constraints:
            arm=one_of(ON_DEMAND),
        localrule: REASONER in ENDPOINTS
        threads: demanding.threads
        resources:
            **demanding.resources,
        params:
            settings=demanding.settings,
            files=demanding.files,
        shell:
            demanding.command

    for other in "train_selector", "select_checkpoint", "evaluate_selector", "export_adapter":
        workflow.ruleorder("train_on_demand", other)

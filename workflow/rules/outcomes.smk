# What the frozen reasoners answer with each subset of tools.

from fullgroup.pipeline.specs import selection as selection_settings


def outcome_table(split, library="main", reasoner=None, evidence="real"):
    """The shards that hold every subset of a split's questions."""
    return [
        f"{RECORDS}/outcomes/{evidence}/{reasoner or SELECTION.reasoner}/{library}/{suite}/{split}-{shard}.parquet"
        for suite in SELECTION.suites_with(split)
        for shard in range(SELECTION.shards(suite, split))
    ]


def library_evidence(wildcards):
    tools = SELECTION.all_libraries()[wildcards.library]
    return [f"{RECORDS}/evidence/{wildcards.suite}/{tool}.parquet" for tool in tools]


def reasoner_model(wildcards):
    return manifest(SELECTION.reasoners[wildcards.reasoner].model)


def main_library_shard(wildcards):
    """Libraries share subsets, so the others wait to find the main one's answers in the cache."""
    w = wildcards
    main = f"{RECORDS}/outcomes/{w.evidence}/{w.reasoner}/main/{w.suite}/{w.split}-{w.shard}.parquet"
    return [main] if w.library != "main" and SELECTION.has_table("main") else []


def baseline_choices(library):
    return (
        f"{RECORDS}/choices/{'baselines' if SELECTION.has_table(library) else 'searched'}/{library}.parquet"
    )


def library_choices(wildcards):
    """What every method chose on test."""
    runs = [
        (arm, seed) for arm, seed in runs_of("selection") if ARMS[arm].settings.library == wildcards.library
    ]
    return [
        baseline_choices(wildcards.library),
        *(f"{RECORDS}/choices/selection/test/{arm}/seed{seed}.parquet" for arm, seed in runs),
    ]


enumeration = study.step(INFERENCE, enumerate_outcomes=selection_settings.outcomes)


rule enumerate_outcomes:
    """The reasoner answers a shard of questions with every subset of tools."""
    input:
        questions=f"{RECORDS}/questions/{{suite}}.parquet",
        evidence=library_evidence,
        model=reasoner_model,
        after=enumeration.after(main_library_shard),
        provenance=enumeration.provenance,
    output:
        outcomes=f"{RECORDS}/outcomes/{{evidence}}/{{reasoner}}/{{library}}/{{suite}}/{{split}}-{{shard}}.parquet",
    log:
        f"{LOGS}/enumerate_outcomes/{{evidence}}.{{reasoner}}.{{library}}.{{suite}}.{{split}}.{{shard}}.log",
    benchmark:
        f"{BENCHMARKS}/enumerate_outcomes/{{evidence}}.{{reasoner}}.{{library}}.{{suite}}.{{split}}.{{shard}}.tsv"
    threads: enumeration.threads
    resources:
        **enumeration.resources,
    params:
        settings=enumeration.settings,
        files=enumeration.files,
    shell:
        enumeration.command


transfer = study.step(INFERENCE, answer_choices=selection_settings.transfer)


rule answer_choices:
    """A reasoner that has no table answers with the subsets that some method chose."""
    input:
        questions=f"{RECORDS}/questions/{{suite}}.parquet",
        evidence=library_evidence,
        choices=library_choices,
        model=reasoner_model,
        provenance=transfer.provenance,
    output:
        outcomes=f"{RECORDS}/outcomes/chosen/{{reasoner}}/{{library}}/{{suite}}.parquet",
    log:
        f"{LOGS}/answer_choices/{{reasoner}}.{{library}}.{{suite}}.log",
    benchmark:
        f"{BENCHMARKS}/answer_choices/{{reasoner}}.{{library}}.{{suite}}.tsv"
    threads: transfer.threads
    resources:
        **transfer.resources,
    params:
        settings=transfer.settings,
        files=transfer.files,
    shell:
        transfer.command


# Compute nodes seldom reach an endpoint, and waiting for one takes no compute.
if served := SELECTION and [name for name, one in SELECTION.reasoners.items() if one.model in ENDPOINTS]:

    use rule enumerate_outcomes as enumerate_outcomes_endpoint with:
        wildcard_constraints:
            reasoner=one_of(served),
        localrule: True

    use rule answer_choices as answer_choices_endpoint with:
        wildcard_constraints:
            reasoner=one_of(served),
        localrule: True

    ruleorder: enumerate_outcomes_endpoint > enumerate_outcomes
    ruleorder: answer_choices_endpoint > answer_choices

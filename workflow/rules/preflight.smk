# Tries each way in which the study uses each model, so that a wrong set-up fails in minutes.

from functools import cache

from fullgroup.pipeline.specs.preflight import trials_of


@cache
def trials():
    return trials_of(study.plan)


def trial_of(wildcards):
    return trials()[f"{wildcards.model}/{wildcards.use}"]


def preflight_reports():
    return [f"{ROOT}/preflight/{use}.txt" for use in trials()]


trial = study.step(INFERENCE, preflight_model=lambda _, wildcards: trial_of(wildcards).spec)


rule preflight_model:
    """Loads a model, and runs its longest prompts, plays a round or takes one update."""
    input:
        unpack(lambda wildcards: dict(trial_of(wildcards).inputs)),
        provenance=trial.provenance,
    output:
        preflight=f"{ROOT}/preflight/{{model}}/{{use}}.txt",
    log:
        f"{LOGS}/preflight_model/{{model}}.{{use}}.log",
    benchmark:
        f"{BENCHMARKS}/preflight_model/{{model}}.{{use}}.tsv"
    threads: trial.threads
    resources:
        **trial.resources,
    params:
        settings=trial.settings,
        files=trial.files,
    shell:
        trial.command


# Compute nodes seldom reach an endpoint, and waiting for one takes no compute.
if served := ENDPOINTS:

    use rule preflight_model as preflight_model_endpoint with:
        wildcard_constraints:
            model=one_of(served),
        localrule: True

    ruleorder: preflight_model_endpoint > preflight_model


rule preflight:
    input:
        lambda _: preflight_reports(),

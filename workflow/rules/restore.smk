# Records that came from a pack. Their rule has no input, so Snakemake asks for nothing upstream of them.

RESTORED = [job for job in study.plan.jobs.values() if job.rule == "restore_record"]

restoring = study.step(ANALYSIS, restore_record=None)


rule restore_record:
    """Puts a record in place again, from its copy in restored/."""
    input:
        provenance=restoring.provenance,
    output:
        record=f"{RECORDS}/{{record}}.parquet",
    log:
        f"{LOGS}/restore_record/{{record}}.log",
    benchmark:
        f"{BENCHMARKS}/restore_record/{{record}}.tsv"
    wildcard_constraints:
        record=one_of(job.name.removeprefix(f"{RECORDS}/").removesuffix(".parquet") for job in RESTORED),
    localrule: True
    params:
        settings=restoring.settings,
        files=restoring.files,
    shell:
        restoring.command


study.read(rules)
for replaced in sorted({job.runtime["replaces"] for job in RESTORED}):
    for variant in filter(rules.has, (replaced, f"{replaced}_endpoint")):
        workflow.ruleorder("restore_record", variant)


rule restore:
    """Restores the pack in the study's own folder, which `Supervisor` does before any job is considered."""
    input:
        lambda _: supervisor.watch() or [],
    localrule: True

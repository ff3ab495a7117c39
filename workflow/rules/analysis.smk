# Tables, figures and the report, from the study's records or from a pack's.

from fullgroup.analysis.catalog import FIGURES, TABLES


def table_records(wildcards):
    return study.results.table_inputs(wildcards.name)


def model_records(_):
    return study.results.inputs(study.results.model_records)


def tables(_=None):
    return [f"{ROOT}/tables/{name}.csv" for name in study.results.tables]


def figures(_=None):
    return [f"{ROOT}/figures/{name}.png" for name in study.results.figures]


tabulating = study.step(ANALYSIS, table=lambda _, wildcards: study.results.table(wildcards))


rule table:
    """Runs one table's SQL over the records that it reads."""
    input:
        unpack(table_records),
        provenance=tabulating.provenance,
    output:
        csv=report(f"{ROOT}/tables/{{name}}.csv", category="Tables", labels={"table": "{name}"}),
        md=f"{ROOT}/tables/{{name}}.md",
        tex=f"{ROOT}/tables/{{name}}.tex",
    log:
        f"{LOGS}/table/{{name}}.log",
    benchmark:
        f"{BENCHMARKS}/table/{{name}}.tsv"
    wildcard_constraints:
        name=one_of([*TABLES, *study.config.tables]),
    priority: 1
    localrule: True
    params:
        settings=tabulating.settings,
        files=tabulating.files,
    shell:
        tabulating.command


drawing = study.step(ANALYSIS, figure=lambda _, wildcards: study.results.figure(wildcards))


rule figure:
    """Draws one figure from its table."""
    input:
        table=lambda wildcards: f"{ROOT}/tables/{FIGURES[wildcards.name].table}.csv",
        provenance=drawing.provenance,
    output:
        png=report(f"{ROOT}/figures/{{name}}.png", category="Figures", labels={"figure": "{name}"}),
        pdf=f"{ROOT}/figures/{{name}}.pdf",
    log:
        f"{LOGS}/figure/{{name}}.log",
    benchmark:
        f"{BENCHMARKS}/figure/{{name}}.tsv"
    wildcard_constraints:
        name=one_of(FIGURES),
    localrule: True
    params:
        settings=drawing.settings,
        files=drawing.files,
    shell:
        drawing.command


def best_folders(_):
    return [job.name for job in study.plan.jobs.values() if job.rule == "pick_best"]


reporting = study.step(ANALYSIS, report=lambda *_: study.results.report())


rule report:
    """One page with every table and figure."""
    input:
        unpack(model_records),
        tables=tables,
        figures=figures,
        best=best_folders,
        provenance=reporting.provenance,
    output:
        html=f"{ROOT}/report.html",
    log:
        f"{LOGS}/report/report.log",
    benchmark:
        f"{BENCHMARKS}/report/report.tsv"
    localrule: True
    params:
        settings=reporting.settings,
        files=reporting.files,
    shell:
        reporting.command

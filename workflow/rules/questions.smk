# From labelled sequences to questions, and each tool's evidence on them.

from fullgroup.pipeline.specs import questions as question_settings


def suite_data(wildcards):
    return downloaded(question_settings.suite_data(SELECTION, wildcards.suite))


def earlier(kind):
    """A suite shares no sequence with those before it."""
    return lambda wildcards: [
        f"{RECORDS}/{kind}/{suite}.parquet"
        for suite in question_settings.suites_before(SELECTION, wildcards.suite)
    ]


def tool_references(wildcards):
    """One fitted splice model serves every suite, whether or not that suite asks about splicing."""
    suite = SELECTION.suites_with("train")[0] if wildcards.tool == "splice" else wildcards.suite
    return f"{RECORDS}/references/{suite}.parquet"


def tool_data(wildcards):
    encoder = wildcards.tool == "expert" and SELECTION.tools.expert.encoder
    data = downloaded(question_settings.tool_data(SELECTION, wildcards.tool))
    return data | ({"model": manifest(encoder)} if encoder else {})


question_building = study.step(Work("reading", memory_gb=16), build_questions=question_settings.questions)


rule build_questions:
    """Draws a suite's questions, and the reference sequences that tools are fitted on."""
    input:
        unpack(suite_data),
        questions=earlier("questions"),
        references=earlier("references"),
        provenance=question_building.provenance,
    output:
        questions=f"{RECORDS}/questions/{{suite}}.parquet",
        references=f"{RECORDS}/references/{{suite}}.parquet",
        leakage=f"{RECORDS}/leakage/{{suite}}.parquet",
    log:
        f"{LOGS}/build_questions/{{suite}}.log",
    benchmark:
        f"{BENCHMARKS}/build_questions/{{suite}}.tsv"
    threads: question_building.threads
    resources:
        **question_building.resources,
    params:
        settings=question_building.settings,
        files=question_building.files,
    shell:
        question_building.command


question_clustering = study.step(DATA, cluster_questions=question_settings.questions)


rule cluster_questions:
    """Which test questions of a file share a value of `group_by`."""
    input:
        unpack(suite_data),
        questions=f"{RECORDS}/questions/{{suite}}.parquet",
        provenance=question_clustering.provenance,
    output:
        clusters=f"{RECORDS}/clusters/selection/{{suite}}.parquet",
    log:
        f"{LOGS}/cluster_questions/{{suite}}.log",
    benchmark:
        f"{BENCHMARKS}/cluster_questions/{{suite}}.tsv"
    localrule: True
    params:
        settings=question_clustering.settings,
        files=question_clustering.files,
    shell:
        question_clustering.command


tool_run = study.step(INFERENCE, run_tool=question_settings.tool_run)


rule run_tool:
    """One tool's evidence on a suite's questions, and its own verdict on each."""
    input:
        unpack(tool_data),
        questions=f"{RECORDS}/questions/{{suite}}.parquet",
        references=tool_references,
        provenance=tool_run.provenance,
    output:
        evidence=f"{RECORDS}/evidence/{{suite}}/{{tool}}.parquet",
        verdicts=f"{RECORDS}/verdicts/{{suite}}/{{tool}}.parquet",
    log:
        f"{LOGS}/run_tool/{{suite}}.{{tool}}.log",
    benchmark:
        f"{BENCHMARKS}/run_tool/{{suite}}.{{tool}}.tsv"
    threads: tool_run.threads
    resources:
        **tool_run.resources,
    params:
        settings=tool_run.settings,
        files=tool_run.files,
    shell:
        tool_run.command

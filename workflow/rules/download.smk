# All that needs the internet. Every other job runs offline.

from fullgroup.pipeline.specs import downloads as model_settings
from fullgroup.pipeline.specs import questions as data_settings

model_download = study.step(DOWNLOAD, download_model=model_settings.model_download)


rule download_model:
    """Fetches and checks a model. Other jobs depend on its manifest in place of its weights."""
    input:
        provenance=model_download.provenance,
    output:
        manifest=f"{ROOT}/models/{{model}}.json",
    log:
        f"{LOGS}/download_model/{{model}}.log",
    benchmark:
        f"{BENCHMARKS}/download_model/{{model}}.tsv"
    localrule: True
    params:
        settings=model_download.settings,
        files=model_download.files,
    shell:
        model_download.command


data_download = study.step(DOWNLOAD, download_data=data_settings.data_download)


rule download_data:
    """Fetches a data set, and checks it against its checksum."""
    input:
        provenance=data_download.provenance,
    output:
        manifest=f"{ROOT}/data/{{source}}.json",
    log:
        f"{LOGS}/download_data/{{source}}.log",
    benchmark:
        f"{BENCHMARKS}/download_data/{{source}}.tsv"
    localrule: True
    params:
        settings=data_download.settings,
        files=data_download.files,
    shell:
        data_download.command


rule download:
    input:
        lambda _: [job.name for job in study.plan.jobs.values() if job.rule.startswith("download_")],

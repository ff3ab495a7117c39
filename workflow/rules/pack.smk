# A pack: the study's records and config in one folder, for reviewers or another machine.


def packed_records(_):
    return [f"{ROOT}/{record.path}" for record in study.results.records]


packing = study.step(ANALYSIS, pack=lambda *_: study.results.pack())


rule pack:
    """Leaves out sequences, users' text and weights."""
    input:
        records=packed_records,
        provenance=packing.provenance,
    output:
        manifest=f"{ROOT}/pack/pack.json",
    log:
        f"{LOGS}/pack/pack.log",
    benchmark:
        f"{BENCHMARKS}/pack/pack.tsv"
    localrule: True
    params:
        settings=packing.settings,
        files=packing.files,
    shell:
        packing.command

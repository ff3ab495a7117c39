# Heads: each prompt is embedded once, and every arm, seed and cost weight trains on that.

from fullgroup.pipeline.specs import heads as head_settings

HEADS, SHARING = head_settings.head_arms(study.plan), head_settings.sharing(study.plan)


def all_questions():
    return [f"{RECORDS}/questions/{suite}.parquet" for suite in sorted(SELECTION.suites)]


def prompts_to_embed(wildcards):
    tasks = sorted({ARMS[arm].task for arm in SHARING[f"{wildcards.model}/{wildcards.prompts}"]})
    if any(tasks):
        return {"menus": [f"{RECORDS}/menus/{task}.parquet" for task in tasks]}
    return {"questions": all_questions()}


def arm_embeddings(wildcards):
    return next(f"{RECORDS}/embeddings/{name}.parquet" for name in SHARING if wildcards.arm in SHARING[name])


def head_training_data(wildcards):
    arm = ARMS[wildcards.arm]
    if arm.task:
        return {kind: f"{RECORDS}/{kind}/{arm.task}.parquet" for kind in ("menus", "rewards")}
    return {"questions": all_questions(), "outcomes": seen_outcomes(arm.settings)}


embedding = study.step(INFERENCE, embed_prompts=head_settings.embedding)


rule embed_prompts:
    """The one costly pass of a head. A prompt that was embedded before comes from the cache."""
    input:
        unpack(prompts_to_embed),
        model=f"{ROOT}/models/{{model}}.json",
        provenance=embedding.provenance,
    output:
        embeddings=f"{RECORDS}/embeddings/{{model}}/{{prompts}}.parquet",
    log:
        f"{LOGS}/embed_prompts/{{model}}.{{prompts}}.log",
    benchmark:
        f"{BENCHMARKS}/embed_prompts/{{model}}.{{prompts}}.tsv"
    priority: 1
    threads: embedding.threads
    resources:
        **embedding.resources,
    params:
        settings=embedding.settings,
        files=embedding.files,
    shell:
        embedding.command


for section, noun, usual in ("tasks", "head", "policy"), ("selection", "selector_head", "selector"):
    if not (names := [arm for arm in HEADS if ARMS[arm].section == section and arm not in ON_DEMAND]):
        continue
    fitting = study.step(DATA, "train_head", names, **{f"train_{noun}": head_settings.training})

    rule:
        """Searches for the head's settings, tunes the encoder if asked, and tests what dev likes best."""
        name:
            f"train_{noun}"
        input:
            unpack(head_training_data),
            unpack(arm_start),
            embeddings=arm_embeddings,
            model=arm_model,
            provenance=fitting.provenance,
        output:
            training=f"{RECORDS}/training/{section}/{{arm}}/seed{{seed}}.parquet",
            checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
            choices=f"{RECORDS}/choices/{section}/test/{{arm}}/seed{{seed}}.parquet",
            heads=f"{RECORDS}/heads/{{arm}}/seed{{seed}}.parquet",
            adapter=directory(f"{ROOT}/adapters/{{arm}}/seed{{seed}}"),
        log:
            f"{LOGS}/train_{noun}/{{arm}}.{{seed}}.log",
        benchmark:
            f"{BENCHMARKS}/train_{noun}/{{arm}}.{{seed}}.tsv"
        wildcard_constraints:
            arm=one_of(names),
        priority: 1
        threads: fitting.threads
        resources:
            **fitting.resources,
        params:
            settings=fitting.settings,
            files=fitting.files,
        shell:
            fitting.command

    for other in f"train_{usual}", "select_checkpoint", f"evaluate_{usual}", "export_adapter":
        workflow.ruleorder(f"train_{noun}", other)


scoring = study.step(DATA, score_heads=head_settings.scoring)


rule score_heads:
    """Searches and tests a frozen head with every seed, and keeps no weights."""
    input:
        unpack(head_training_data),
        embeddings=arm_embeddings,
        provenance=scoring.provenance,
    output:
        training=f"{RECORDS}/training/tasks/{{arm}}/all.parquet",
        choices=f"{RECORDS}/choices/tasks/test/{{arm}}/all.parquet",
        grid=f"{RECORDS}/grid/{{arm}}/all.parquet",
    log:
        f"{LOGS}/score_heads/{{arm}}.log",
    benchmark:
        f"{BENCHMARKS}/score_heads/{{arm}}.tsv"
    threads: scoring.threads
    resources:
        **scoring.resources,
    params:
        settings=scoring.settings,
        files=scoring.files,
    shell:
        scoring.command

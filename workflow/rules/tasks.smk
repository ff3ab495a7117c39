# Users' own tasks: from a file to menus, and then a selector's rules on other files.

from fullgroup.pipeline.specs import tasks as task_settings


def of_task(kind):
    return lambda wildcards: f"{RECORDS}/{kind}/{ARMS[wildcards.arm].task}.parquet"


def task_records():
    """All that the tasks end with."""
    for name, task in sorted(study.config.tasks.items()):
        yield f"{RECORDS}/choices/tasks/baselines/{name}.parquet"
        if task.group_by or task.is_logged:
            yield f"{RECORDS}/clusters/tasks/{name}.parquet"
        if task.has_tfidf:
            yield f"{RECORDS}/choices/tasks/tfidf/{name}.parquet"
    yield from (f"{RECORDS}/choices/tasks/test/{arm}/seed{seed}.parquet" for arm, seed in runs_of("tasks"))
    yield from (f"{RECORDS}/choices/tasks/test/{arm}/all.parquet" for arm in SCORED_ONLY)


menu_building = study.step(READING, build_menus=task_settings.menus)


rule build_menus:
    """Reads a user's file of prompts, candidates and rewards, and splits it."""
    input:
        unpack(lambda wildcards: downloaded(study.config.tasks[wildcards.task].source)),
        provenance=menu_building.provenance,
    output:
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
    log:
        f"{LOGS}/build_menus/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/build_menus/{{task}}.tsv"
    localrule: True
    params:
        settings=menu_building.settings,
        files=menu_building.files,
    shell:
        menu_building.command


menu_clustering = study.step(DATA, script="build_menus", cluster_menus=task_settings.menus)


rule cluster_menus:
    """Which test prompts are no independent draws. It is a job of its own, so that it re-runs no training."""
    input:
        unpack(lambda wildcards: downloaded(study.config.tasks[wildcards.task].source)),
        provenance=menu_clustering.provenance,
    output:
        clusters=f"{RECORDS}/clusters/tasks/{{task}}.parquet",
    log:
        f"{LOGS}/cluster_menus/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/cluster_menus/{{task}}.tsv"
    localrule: True
    params:
        settings=menu_clustering.settings,
        files=menu_clustering.files,
    shell:
        menu_clustering.command


use rule choose_baselines as choose_task_baselines with:
    input:
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
        provenance=baselines.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/baselines/{{task}}.parquet",
    log:
        f"{LOGS}/choose_task_baselines/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_task_baselines/{{task}}.tsv"


use rule fit_tfidf as fit_task_tfidf with:
    input:
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
        provenance=tfidf.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/tfidf/{{task}}.parquet",
        adapter=directory(f"{ROOT}/adapters/tfidf/{{task}}"),
    log:
        f"{LOGS}/fit_task_tfidf/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_task_tfidf/{{task}}.tsv"
    wildcard_constraints:
        task=one_of(study.config.tasks),


use rule train_selector as train_policy with:
    input:
        unpack(arm_start),
        menus=of_task("menus"),
        rewards=of_task("rewards"),
        model=arm_model,
        provenance=training.provenance,
    output:
        training=f"{RECORDS}/training/tasks/{{arm}}/seed{{seed}}.parquet",
        weights=directory(f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/train_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/train_policy/{{arm}}.{{seed}}.tsv"
    wildcard_constraints:
        arm=one_of(arms_in("tasks")),


use rule sweep_selector as sweep_policy with:
    input:
        menus=of_task("menus"),
        training=f"{RECORDS}/training/tasks/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=sweeping.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/dev/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/sweep_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/sweep_policy/{{arm}}.{{seed}}.tsv"


use rule evaluate_selector as evaluate_policy with:
    input:
        menus=of_task("menus"),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=testing.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/test/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/evaluate_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_policy/{{arm}}.{{seed}}.tsv"


def policies_of(task):
    """Each one's folder, and its choices on test."""
    files = {"adapters": [], "choices": []}
    for method, seed in task_settings.runs(study.plan, task):
        run = f"tfidf/{task}" if seed is None else f"{method}/seed{seed}"
        files["adapters"].append(f"{ROOT}/adapters/{run}")
        files["choices"].append(f"{RECORDS}/choices/tasks/{'' if seed is None else 'test/'}{run}.parquet")
    return files


def best_policies():
    """A task has none if one of its policies came from a pack, or without its weights."""
    for task in sorted(name for name, task in study.config.tasks.items() if not task.scores_only):
        if (folders := policies_of(task)["adapters"]) and set(folders) <= set(study.plan.targets):
            yield f"{ROOT}/best/{task}"


picking = study.step(DATA, pick_best=task_settings.best)


rule pick_best:
    """Copies the policy that did best on dev, among the arms' seeds and `tfidf`."""
    input:
        unpack(lambda wildcards: policies_of(wildcards.task)),
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
        provenance=picking.provenance,
    output:
        best=directory(f"{ROOT}/best/{{task}}"),
    log:
        f"{LOGS}/pick_best/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/pick_best/{{task}}.tsv"
    localrule: True
    params:
        settings=picking.settings,
        files=picking.files,
    shell:
        picking.command

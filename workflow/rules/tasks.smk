# Users' own tasks: from a file to menus, and then as for a selector, with the same scripts.

from fullgroup.pipeline.specs import arms as pipeline
from fullgroup.pipeline.specs import tasks as task_settings


def of_task(kind):
    return lambda wildcards: f"{RECORDS}/{kind}/{ARMS[wildcards.arm].task}.parquet"


def task_records():
    """All that the tasks end with."""
    for name, task in sorted(study.config.tasks.items()):
        yield f"{RECORDS}/choices/tasks/baselines/{name}.parquet"
        if task.has_tfidf:
            yield f"{RECORDS}/choices/tasks/tfidf/{name}.parquet"
    yield from (f"{RECORDS}/choices/tasks/test/{arm}/seed{seed}.parquet" for arm, seed in runs_of("tasks"))


menu_building = study.step("build_menus", "build_menus.py", task_settings.menus)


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


task_baselines = study.step("choose_task_baselines", "choose_task_baselines.py", task_settings.baselines)


rule choose_task_baselines:
    """The test choices of the methods that never read the prompt."""
    input:
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
        provenance=task_baselines.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/baselines/{{task}}.parquet",
    log:
        f"{LOGS}/choose_task_baselines/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/choose_task_baselines/{{task}}.tsv"
    localrule: True
    params:
        settings=task_baselines.settings,
        files=task_baselines.files,
    shell:
        task_baselines.command


task_tfidf = study.step("fit_task_tfidf", "fit_task_tfidf.py", task_settings.tfidf)


rule fit_task_tfidf:
    """A linear model on the prompts' n-grams, tuned on dev, chooses on test."""
    input:
        menus=f"{RECORDS}/menus/{{task}}.parquet",
        rewards=f"{RECORDS}/rewards/{{task}}.parquet",
        provenance=task_tfidf.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/tfidf/{{task}}.parquet",
    log:
        f"{LOGS}/fit_task_tfidf/{{task}}.log",
    benchmark:
        f"{BENCHMARKS}/fit_task_tfidf/{{task}}.tsv"
    threads: task_tfidf.threads
    resources:
        **task_tfidf.resources,
    params:
        settings=task_tfidf.settings,
        files=task_tfidf.files,
    shell:
        task_tfidf.command


policy_training = study.step("train_policy", "train_policy.py", pipeline.training)


rule train_policy:
    """Trains one arm with one seed."""
    input:
        menus=of_task("menus"),
        rewards=of_task("rewards"),
        model=arm_model,
        provenance=policy_training.provenance,
    output:
        training=f"{RECORDS}/training/tasks/{{arm}}/seed{{seed}}.parquet",
        weights=directory(f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/train_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/train_policy/{{arm}}.{{seed}}.tsv"
    wildcard_constraints:
        arm=one_of(arms_in("tasks")),
    threads: policy_training.threads
    resources:
        **policy_training.resources,
    params:
        settings=policy_training.settings,
        files=policy_training.files,
    shell:
        policy_training.command


policy_sweep = study.step("sweep_policy", "sweep_policy.py", pipeline.sweep)


rule sweep_policy:
    """Every checkpoint's choices on dev."""
    input:
        menus=of_task("menus"),
        training=f"{RECORDS}/training/tasks/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=policy_sweep.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/dev/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/sweep_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/sweep_policy/{{arm}}.{{seed}}.tsv"
    threads: policy_sweep.threads
    resources:
        **policy_sweep.resources,
    params:
        settings=policy_sweep.settings,
        files=policy_sweep.files,
    shell:
        policy_sweep.command


policy_test = study.step("evaluate_policy", "evaluate_policy.py", pipeline.evaluation)


rule evaluate_policy:
    """The selected checkpoint's choices on test."""
    input:
        menus=of_task("menus"),
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=policy_test.provenance,
    output:
        choices=f"{RECORDS}/choices/tasks/test/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/evaluate_policy/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_policy/{{arm}}.{{seed}}.tsv"
    threads: policy_test.threads
    resources:
        **policy_test.resources,
    params:
        settings=policy_test.settings,
        files=policy_test.files,
    shell:
        policy_test.command

# Dining philosophers: the rewards' audit, untrained agents, and each arm from its training to its test.

from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.pipeline.specs import dining as dining_settings
from fullgroup.pipeline.specs import players


def agent_model(wildcards):
    return {} if wildcards.agent in REFERENCE_AGENTS else {"model": manifest(wildcards.agent)}


def audit_of_arm(wildcards):
    return [f"{RECORDS}/audit/{ARMS[wildcards.arm].settings.reward}.parquet"]


def partners(wildcards):
    names = players.partners_of(study.config, ARMS[wildcards.arm].settings, int(wildcards.seed))
    return players.player_inputs(study.plan, names)


def test_episodes(agent):
    if agent in DINING.arms:
        runs = [seed for arm, seed in runs_of("dining") if arm == agent]
        modes = DINING.arms[agent].evaluation.modes
        return sorted(
            f"{RECORDS}/episodes/test/{agent}/seed{seed}/{mode}.parquet" for seed in runs for mode in modes
        )
    return [
        f"{RECORDS}/episodes/untrained/{name}/{mode}.parquet" for name, mode in UNTRAINED if name == agent
    ]


def dining_records():
    """All that the dining study ends with."""
    if not DINING:
        return
    yield from (f"{RECORDS}/audit/{reward}.parquet" for reward in DINING.reward.names())
    if DINING.cross_play:
        yield f"{RECORDS}/mixed_episodes/test.parquet"
    for agent in dict.fromkeys([*(name for name, _ in UNTRAINED), *sorted(DINING.arms)]):
        yield from test_episodes(agent)
        yield from (
            f"{RECORDS}/episode_rewards/{own}/{agent}.parquet" for own in sorted(DINING.reward.custom)
        )


UNTRAINED = list(dining_settings.untrained_games(DINING)) if DINING else []

auditing = study.step(DATA, audit_reward=dining_settings.audit)


rule audit_reward:
    """Plays the reference agents, to see whether a reward pays for doing nothing."""
    input:
        provenance=auditing.provenance,
    output:
        audit=f"{RECORDS}/audit/{{reward}}.parquet",
    log:
        f"{LOGS}/audit_reward/{{reward}}.log",
    benchmark:
        f"{BENCHMARKS}/audit_reward/{{reward}}.tsv"
    localrule: True
    params:
        settings=auditing.settings,
        files=auditing.files,
    shell:
        auditing.command


playing = study.step(INFERENCE, play_episodes=dining_settings.untrained)


rule play_episodes:
    """An untrained model, or a reference agent, plays the test games."""
    input:
        unpack(agent_model),
        provenance=playing.provenance,
    output:
        episodes=f"{RECORDS}/episodes/untrained/{{agent}}/{{mode}}.parquet",
        turns=f"{RECORDS}/turns/untrained/{{agent}}/{{mode}}.parquet",
    log:
        f"{LOGS}/play_episodes/{{agent}}.{{mode}}.log",
    benchmark:
        f"{BENCHMARKS}/play_episodes/{{agent}}.{{mode}}.tsv"
    threads: playing.threads
    resources:
        **playing.resources,
    params:
        settings=playing.settings,
        files=playing.files,
    shell:
        playing.command


# Compute nodes seldom reach an endpoint, and waiting for one takes no compute.
if served := [name for name, _ in UNTRAINED if name in ENDPOINTS]:

    use rule play_episodes as play_episodes_endpoint with:
        wildcard_constraints:
            agent=one_of(served),
        localrule: True

    ruleorder: play_episodes_endpoint > play_episodes


philosopher_training = study.step(TRAINING, train_philosopher=dining_settings.training)


rule train_philosopher:
    """Trains one arm with one seed."""
    input:
        unpack(partners),
        unpack(arm_start),
        model=arm_model,
        after=philosopher_training.after(audit_of_arm),
        provenance=philosopher_training.provenance,
    output:
        training=f"{RECORDS}/training/dining/{{arm}}/seed{{seed}}.parquet",
        weights=directory(f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}"),
    log:
        f"{LOGS}/train_philosopher/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/train_philosopher/{{arm}}.{{seed}}.tsv"
    wildcard_constraints:
        arm=one_of(arms_in("dining")),
    threads: philosopher_training.threads
    resources:
        **philosopher_training.resources,
    params:
        settings=philosopher_training.settings,
        files=philosopher_training.files,
    shell:
        philosopher_training.command


philosopher_sweep = study.step(INFERENCE, sweep_philosopher=dining_settings.sweep)


rule sweep_philosopher:
    """Every checkpoint plays the dev games."""
    input:
        training=f"{RECORDS}/training/dining/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=philosopher_sweep.provenance,
    output:
        episodes=f"{RECORDS}/episodes/dev/{{arm}}/seed{{seed}}.parquet",
    log:
        f"{LOGS}/sweep_philosopher/{{arm}}.{{seed}}.log",
    benchmark:
        f"{BENCHMARKS}/sweep_philosopher/{{arm}}.{{seed}}.tsv"
    threads: philosopher_sweep.threads
    resources:
        **philosopher_sweep.resources,
    params:
        settings=philosopher_sweep.settings,
        files=philosopher_sweep.files,
    shell:
        philosopher_sweep.command


philosopher_test = study.step(INFERENCE, evaluate_philosopher=dining_settings.evaluation)


rule evaluate_philosopher:
    """The selected and the final checkpoint play the test games."""
    input:
        checkpoints=f"{RECORDS}/checkpoints/{{arm}}/seed{{seed}}.parquet",
        weights=f"{ROOT}/checkpoints/{{arm}}/seed{{seed}}",
        model=arm_model,
        provenance=philosopher_test.provenance,
    output:
        episodes=f"{RECORDS}/episodes/test/{{arm}}/seed{{seed}}/{{mode}}.parquet",
        turns=f"{RECORDS}/turns/test/{{arm}}/seed{{seed}}/{{mode}}.parquet",
    log:
        f"{LOGS}/evaluate_philosopher/{{arm}}.{{seed}}.{{mode}}.log",
    benchmark:
        f"{BENCHMARKS}/evaluate_philosopher/{{arm}}.{{seed}}.{{mode}}.tsv"
    threads: philosopher_test.threads
    resources:
        **philosopher_test.resources,
    params:
        settings=philosopher_test.settings,
        files=philosopher_test.files,
    shell:
        philosopher_test.command


mixing = study.step(INFERENCE, play_mixed_tables=players.mixed_tables)


rule play_mixed_tables:
    """Each host plays beside each guest, and each named table plays as it is seated."""
    input:
        unpack(lambda _: players.player_inputs(study.plan, players.everyone_seated(study.config))),
        provenance=mixing.provenance,
    output:
        mixed_episodes=f"{RECORDS}/mixed_episodes/test.parquet",
    log:
        f"{LOGS}/play_mixed_tables/test.log",
    benchmark:
        f"{BENCHMARKS}/play_mixed_tables/test.tsv"
    localrule: bool(DINING and DINING.cross_play and players.seats_only_endpoints(study.config))
    threads: mixing.threads
    resources:
        **mixing.resources,
    params:
        settings=mixing.settings,
        files=mixing.files,
    shell:
        mixing.command


own_reward = study.step(DATA, score_own_reward=dining_settings.own_reward)


rule score_own_reward:
    """One job for each agent, so that a table still depends only on the agents that it shows."""
    input:
        episodes=lambda wildcards: test_episodes(wildcards.agent),
        provenance=own_reward.provenance,
    output:
        episode_rewards=f"{RECORDS}/episode_rewards/{{reward}}/{{agent}}.parquet",
    log:
        f"{LOGS}/score_own_reward/{{reward}}.{{agent}}.log",
    benchmark:
        f"{BENCHMARKS}/score_own_reward/{{reward}}.{{agent}}.tsv"
    localrule: True
    params:
        settings=own_reward.settings,
        files=own_reward.files,
    shell:
        own_reward.command

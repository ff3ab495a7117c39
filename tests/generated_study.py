"""Random records for every job of a real plan, so that analysis can run at any size with no model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import studies
from fullgroup.config.dining import REFERENCE_AGENTS
from fullgroup.dining.game import Transcript
from fullgroup.dining.mixed import lineups
from fullgroup.dining.policy_table import episode_keys, play_table
from fullgroup.dining.records import EpisodeLog, planned_games
from fullgroup.dining.settings import MixedTableSettings, PlaySettings
from fullgroup.pipeline.job import Job, load_script
from fullgroup.randomness import derive_rng
from fullgroup.store.records import read_record, write_record

FAMILIES = np.array(["splice", "taxonomy", "motif"])
REPLY = '=1+1 </script><b id="injected">|\\input{x} 50% & _é漢_\n"left"'
_FREE_GRPO = {"objective": "grpo", "mode": "free", "reward": "differential", "batch_size": 64}


def config(questions=(40, 20, 30), episodes=20, steps=8):
    """Every kind of arm, under names that give nothing away. `questions` is train, dev and test."""
    corpus = {
        name: {"source": {"path": f"resources/corpus/{name}.tsv"}, "question": "?"}
        for name in FAMILIES.tolist()
    }
    counts = dict(zip(("train", "dev", "test"), questions, strict=True))
    games = {"philosophers": [3, 5], "rounds": [5, 10], "episodes": episodes}
    return {
        "study": "generated",
        "seeds": [0, 1],
        "stats": {"resamples": 200},
        "models": {"small": {"source": "example/small"}, "large": {"source": "example/large"}},
        "selection": {
            "families": corpus,
            "suites": {
                "first": {"families": list(corpus), "questions": counts},
                "second": {"families": list(corpus), "questions": {"test": counts["test"]}},
            },
            "libraries": {"pair": ["composition", "expert"]},
            "reasoners": {"small": {"model": "small"}, "large": {"model": "large"}},
            "reasoner": "small",
            "shuffled_evidence": True,
            "training": {"model": "small", "steps": steps, "checkpoint_every": steps // 4},
            "arms": {
                "ada": {"objective": "fgpo", "decoding": ["argmax", "free"]},
                "abe": {"objective": "fgpo", "reward": "differential"},
                "bea": {"objective": "grpo"},
                "bob": {"objective": "grpo", "reward": "differential"},
                "cal": _FREE_GRPO | {"decoding": ["free"], "seeds": [0]},
                "dot": {"objective": "k_subset", "k": 2, "seeds": [0]},
                "eli": {"objective": "k_subset", "k": 4, "seeds": [0]},
                "fay": {"objective": "untrained", "tool_names": "described", "seeds": [0]},
                "gus": {"objective": "sft", "seeds": [0]},
                "hal": {"objective": "fgpo", "library": "pair", "seeds": [0]},
                "ida": {"objective": "grpo", "library": "pair", "seeds": [0]},
            },
        },
        "dining": {
            "evaluation": {"menu": games, "free": {"philosophers": [3], "rounds": [5], "episodes": episodes}},
            "training": {"model": "small", "steps": steps, "checkpoint_every": steps // 4},
            "arms": {
                "joe": {"objective": "grpo", "reward": "paper", "evaluation": {"peak": True}},
                "kim": {"seeds": [0], "evaluation": {"modes": ["menu", "free"]}},
                "lee": {"objective": "grpo", "seeds": [0]},
            },
        },
    }


def with_own_code(config):
    """Adds a user's task and a user's dining reward, whose files go in the working directory."""
    Path("own_reward.py").write_text(
        "def hungriest(episode):\n    return min(episode.meals) - episode.deadlock\n"
    )
    Path("task.csv").write_text(
        "prompt,candidates,rewards\n" + "".join(f"p{i},a|b|c,1|0|0\n" for i in range(50))
    )
    config["dining"]["reward"] = {"custom": {"hungriest": "own_reward:hungriest"}}
    arms = {"lou": {"objective": "fgpo"}, "max": {"objective": "grpo"}}
    training = {"model": "small", "steps": 8, "checkpoint_every": 2}
    return config | {"tasks": {"routes": {"path": "task.csv", "training": training, "arms": arms}}}


def with_everything(config):
    """Also costs, mixed tables and comparisons."""
    config = with_own_code(config)
    lanes = {"ned": {"objective": "fgpo"}, "ora": {"objective": "grpo"}}
    config["tasks"]["lanes"] = config["tasks"]["routes"] | {
        "arms": lanes,
        "comparisons": {"lead": ["ned", "ora"]},
    }
    config["tasks"]["routes"]["comparisons"] = {"lead": ["lou", "max"], "linear": ["lou", "tfidf"]}
    config["selection"]["comparisons"] = {"lead": ["ada", "bea"], "look-up": ["ada", "best_per_family"]}
    config["dining"]["comparisons"] = {"lead": ["kim", "lee"], "gap": ["kim", "best_table"]}
    config["tasks"]["routes"]["costs"] = {"a": 3, "b": 2, "c": 1}
    tables = {"motley": ["joe/0", "greedy", "small"]}
    config["dining"]["cross_play"] = {"hosts": ["joe"], "tables": tables, "episodes": 10}
    return config


def generate(plan):
    """Writes every record that analysis reads. Jobs are planned after those that they depend on."""
    for job in plan.jobs.values():
        rng = derive_rng(job.name.removeprefix(plan.root))
        if "episodes" in job.outputs:
            inputs = {key: paths for key, paths in job.inputs.items() if key != "model"}
            _play(Job(replace(job, inputs=inputs), PlaySettings), rng)
        for kind, path in job.outputs.items():
            if kind in _MAKERS:
                rows = _MAKERS[kind](plan, job, rng)
                header = {"fingerprint": job.fingerprint, "key": job.key, "settings": job.settings}
                write_record(
                    Path(path),
                    kind,
                    rows,
                    header | ({"model_revision": "abc123"} if "model" in job.inputs else {}),
                )


def build_report(plan, with_figures=False):
    """Drawing every figure takes most of a minute, and generated records have no best policy."""
    report = plan.job(f"{plan.root}/report.html")
    figures = report.inputs["figures"] if with_figures else []
    studies.run_here(plan, *report.inputs["tables"], *figures)
    load_script(report.script)(replace(report, inputs=report.inputs | {"figures": figures, "best": []}))
    return Path(report.name)


def _table(size, **columns):
    arrays = (np.ndarray, pa.Array, list)
    return pa.table({k: v if isinstance(v, arrays) else pa.repeat(v, size) for k, v in columns.items()})


def _lists(grid):
    return pa.ListArray.from_arrays(np.arange(len(grid) + 1) * grid.shape[1], grid.ravel())


def _ids(suite, split, numbers):
    distinct, index = np.unique(numbers, return_inverse=True)
    return pa.array([f"{suite}-{split}-{number:06d}" for number in distinct]).take(index)


def _count(plan, suite, split):
    return 30 if suite in plan.config.tasks else getattr(plan.config.selection.suites[suite].questions, split)


def _outcomes(plan, job, rng):
    """Each family has one tool that helps."""
    tags, subsets = job.tags, 2 ** len(job.settings["tools"])
    count = _count(plan, tags["suite"], tags["split"])
    if "choices" in job.inputs:
        wanted = np.zeros((count, subsets), bool)
        for record in map(read_record, job.inputs["choices"]):
            own = np.asarray(pc.equal(record["suite"], tags["suite"]))
            wanted[np.arange(own.sum()) % count, np.asarray(record["subset"])[own]] = True
        question, subset = np.nonzero(wanted)
    else:
        span = np.arange(job.settings["start"], min(count, job.settings["stop"]))
        question, subset = np.repeat(span, subsets), np.tile(np.arange(subsets), len(span))
    helped = (subset >> question % 3) & (tags["evidence"] == "real")
    luck = derive_rng(tags["suite"], tags["reasoner"]).random(count)[question] + rng.normal(
        0, 0.1, len(subset)
    )
    return _table(
        len(subset),
        **{key: tags[key] for key in ("reasoner", "library", "evidence", "suite", "split")},
        question_id=_ids(tags["suite"], tags["split"], question),
        subset=subset,
        family=pa.array(FAMILIES).take(question % 3),
        correct=luck < 0.4 + 0.35 * helped,
        input_tokens=100 + 40 * np.bitwise_count(subset).astype(int),
    )


def _choices(plan, job, rng):
    tags, split, parts = job.tags, job.tags["split"], []
    library = tags.get("library")
    menu = 2 ** len(plan.config.selection.all_libraries()[library]) if library else 3
    for suite in plan.config.selection.suites_with(split) if library else [tags["suite"]]:
        count = _count(plan, suite, split)
        useful = (1 << np.arange(count) % 3) % menu
        shared = {
            "suite": suite,
            "split": split,
            "question_id": _ids(suite, split, np.arange(count)),
            "step": 0,
        }
        suffix = "" if library in (None, "main") else f"@{library}"
        if tags.get("tfidf"):
            facts = {"operations": 1000.0, "seen": bool(library)}
            parts.append(
                _table(
                    count, **shared, **facts, arm="tfidf" + suffix, seed=0, decoding="argmax", subset=useful
                )
            )
            continue
        if tags.get("baselines"):
            fixed = {"best_fixed": 1} | (
                {"no_tools": 0, "all_tools": menu - 1, "best_per_family": useful} if library else {}
            )
            runs = [(name, 0, subset) for name, subset in fixed.items()]
            runs += [("random", seed, rng.integers(menu, size=count)) for seed in job.settings["seeds"]]
            parts += [
                _table(count, **shared, arm=n + suffix, seed=s, decoding="argmax", subset=a)
                for n, s, a in runs
            ]
            continue
        scores = rng.normal(size=(count, menu))
        scores[np.arange(count), useful] += derive_rng(tags["arm"]).uniform(1, 4)
        q, mass = (_lists(w / w.sum(axis=1, keepdims=True)) for w in (np.exp(scores), np.exp(2 * scores)))
        for decoding in job.settings.get("decoding", ["argmax"]):
            parsed = {"parsed": rng.random(count) < 0.97} if decoding == "free" else {}
            run = {
                "arm": tags["arm"],
                "seed": tags["seed"],
                "decoding": decoding,
                "operations": 2e9,
                **parsed,
            }
            parts.append(
                _table(count, **shared, **run, subset=scores.argmax(axis=1), probabilities=q, mass=mass)
            )
    return pa.concat_tables(parts, promote_options="default")


def _steps(plan, job):
    """The run's updates, and the gap between its checkpoints."""
    arm = next(arm for _, name, arm in plan.config.arms() if name == job.tags["arm"])
    return (0 if arm.objective == "untrained" else arm.steps), arm.checkpoint_every


def _training(plan, job, rng):
    total, _ = _steps(plan, job)
    done = np.arange(1, total + 1) / max(total, 1)
    columns = {"reward": done**0.5 + rng.normal(0, 0.1, total), "entropy": 2 - done, "loss": -done}
    columns |= {"dead_groups": done * 0.6} if job.settings["arm"]["objective"] == "grpo" else {}
    return _table(total, arm=job.tags["arm"], seed=job.tags["seed"], step=np.arange(1, total + 1), **columns)


def _checkpoints(plan, job, rng):
    total, every = _steps(plan, job)
    steps = np.arange(every, total + 1, every) if total else np.array([0])
    score = 0.5 + 0.2 * steps / max(total, 1) + rng.normal(0, 0.04, len(steps))
    flags = {"selected": score == score.max(), "final": steps == total, "peak": steps == steps[0]}
    return _table(
        len(steps), arm=job.tags["arm"], seed=job.tags["seed"], step=steps, dev_score=score, **flags
    )


def _play(job, rng):
    """Real games of a random policy table."""
    steps, log = [0], EpisodeLog(job.settings)
    if "checkpoints" in job.inputs:
        rows = job.read("checkpoints")
        steps = [row["step"] for row in rows if any(row[label] for label in job.settings.checkpoints)]
    for game, count in planned_games(job.settings.games, show_meals=False):
        for step in steps:
            played = play_table(
                game,
                rng.dirichlet([3, 3, 1, 1, 0.3], game.rows),
                episode_keys(game, range(count), job.planned.fingerprint),
            )
            replies = [[REPLY] * turns for turns in played.played.sum(axis=0)]
            said = Transcript(replies, np.ones(count, int), np.zeros(count, int))
            log.add(step, game, played, said if job.settings.mode == "free" else None)
    for kind in job.outputs:
        job.write(kind, getattr(log, kind))


def _audit(plan, job, rng):
    fails = job.tags["reward"] == "paper"
    shared = {
        "reward": job.tags["reward"],
        "philosophers": 5,
        "rounds": 5,
        "turn_order": "turns",
        "episodes": 10,
    }
    return [
        shared
        | {"agent": agent, "score": rng.random(), "meals": float(agent != "silent"), "deadlock_rate": 0.0}
        | {"outranks": ["random"] * (fails and agent == "silent"), "meal_drop": 0.0, "passed": not fails}
        for agent in REFERENCE_AGENTS
    ]


def _verdicts(plan, job, rng):
    suite = job.tags["suite"]
    question = np.arange(count := _count(plan, suite, "test"))
    answers = {
        "family": FAMILIES[question % 3],
        "options": 2,
        "correct": rng.random(count) < rng.uniform(0.5, 0.9),
    }
    return _table(
        count,
        suite=suite,
        split="test",
        question_id=_ids(suite, "test", question),
        tool=job.tags["tool"],
        **answers,
    )


def _leakage(plan, job, rng):
    return [
        {
            "suite": job.tags["suite"],
            "family": "splice",
            "split": "train",
            "reason": "duplicate",
            "removed": 2,
        }
    ]


def _rewards(plan, job, rng):
    task = job.tags["suite"]
    splits = ["test"] * _count(plan, task, "test") + ["train"] * 30
    ids = _ids(task, "test", np.arange(count := len(splits)))
    columns = {"rewards": _lists(rng.random((count, 3)))}
    if costs := plan.config.tasks[task].costs:
        columns |= {"costs": [list(costs.values())] * count, "candidates": [list(costs)] * count}
    return _table(count, suite=task, split=splits, question_id=ids, **columns)


def _mixed_episodes(plan, job, rng):
    mixing = MixedTableSettings(**job.settings)
    return [
        lineup.labels
        | game.labels
        | {"mode": mixing.mode, "episode": episode, "seats": lineup.seats(game, episode), "deadlock": False}
        | {"meals": rng.integers(3, size=game.philosophers).tolist(), "turns": game.turns}
        | {"parse_failures": 0, "truncations": 0}
        for lineup in lineups(mixing)
        for game in lineup.games
        for episode in range(mixing.episodes)
    ]


_MAKERS = {
    "outcomes": _outcomes,
    "choices": _choices,
    "training": _training,
    "checkpoints": _checkpoints,
    "audit": _audit,
    "verdicts": _verdicts,
    "leakage": _leakage,
    "rewards": _rewards,
    "mixed_episodes": _mixed_episodes,
}

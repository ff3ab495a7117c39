"""How much a job asks of its model, from its settings alone. `ASSUMPTIONS` names the guesses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from math import ceil
from pathlib import Path
from statistics import fmean

from fullgroup.config.selection import Selection, SelectorArm
from fullgroup.config.suites import SPLITS
from fullgroup.config.training import MenuTraining
from fullgroup.dining.curriculum import training_games, training_mixes
from fullgroup.dining.game import Game
from fullgroup.dining.settings import PhilosopherSettings, PlaySettings
from fullgroup.errors import UserError
from fullgroup.locations import locate
from fullgroup.pipeline.plan import Plan
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.pipeline.specs.questions import file_suite
from fullgroup.pipeline.specs.selection import selection_of
from fullgroup.pipeline.specs.tasks import placed
from fullgroup.selection.on_demand.settings import CHECKS, budget
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.store.data_files import Place, placed_files
from fullgroup.subsets import SubsetMenu
from fullgroup.training.checkpoints import checkpoint_steps

WORDING, TURN, ENTRY, TABLE_ROW = 40, 300, 4, 30
EVIDENCE = {"brief": 10, "full": 100}
TRAINED, GENERATED = 3, 10
ASSUMPTIONS = [
    f"A question has {WORDING} tokens and one for every two bases, and a tool's evidence {EVIDENCE['brief']} "
    f"if brief or else {EVIDENCE['full']}.",
    f"A menu's entry has {ENTRY} tokens, a philosopher's turn {TURN}, and a table's row {TABLE_ROW}.",
    "An update feeds one token of each entry under `constrained`, and one entry under `sft`.",
    "A task's text has a token for every four characters.",
    f"A token costs {TRAINED} times as much in training, and {GENERATED} times when it is generated.",
    "Every reply and episode runs to its limit, no answer is cached, and no two methods choose alike.",
    "Until the tools have run, each has something to say on every question. Then distinct prompts count.",
]

Menus = tuple[dict[str, int], float, float]
"""Prompts by split, the tokens of one, and the entries of its menu."""


@dataclass(frozen=True)
class Workload:
    tokens: float = 0
    """In tokens of a forward pass."""
    calls: int = 0
    """Prompts that are answered and cached."""
    checkpoints: int = 0


class Workloads:
    def __init__(self, plan: Plan, finished: Iterable[str] = ()) -> None:
        self._plan, self._finished = plan, set(finished)
        self._speaking = cache(self._count_speaking)
        self._task_menus = cache(self._read_task)
        self._file_counts = cache(self._read_suite)

    def of(self, job: PlannedJob) -> Workload:
        if "model" not in job.inputs:
            return Workload()
        match job.rule:
            case "enumerate_outcomes" | "answer_choices":
                return self._answering(job, OutcomeSettings(**job.settings))
            case "search_baselines" | "train_on_demand":
                return self._on_demand(job)
            case "play_episodes" | "sweep_philosopher" | "evaluate_philosopher":
                return _playing(PlaySettings(**job.settings))
            case "train_philosopher":
                return _philosopher(PhilosopherSettings(**job.settings))
            case "run_tool":  # its encoder
                return Workload(
                    self._question(None) * sum(self._selection_questions(job.tags["suite"]).values())
                )
            case "export_adapter":
                return Workload()
        listed = self._plan.arms[job.tags.get("arm") or job.tags["first_arm"]]
        assert isinstance(arm := listed.settings, MenuTraining)
        return self._of_head(job, arm, listed.task) if arm.is_head else self._on_menus(job, arm)

    def _of_head(self, job: PlannedJob, arm: MenuTraining, task: str) -> Workload:
        prompts, prompt, _ = self._task_menus(task) if task else self._menus(job, arm)
        if job.rule == "embed_prompts":
            return Workload(prompt * sum(prompts.values()), sum(prompts.values()))
        epochs = arm.tune_epochs * (TRAINED * prompts["train"] + prompts["dev"])
        return Workload(prompt * (epochs + bool(epochs) * sum(prompts.values())))

    @property
    def _selection(self) -> Selection:
        return selection_of(self._plan.config)

    def _selection_questions(self, suite: str) -> dict[str, int]:
        given = self._selection.suites[suite]
        return given.questions.model_dump() if given.questions else self._file_counts(suite)

    def _read_suite(self, name: str) -> dict[str, int]:
        from fullgroup.selection.suites.question_file import read_questions, split_questions

        drawing = file_suite(name, self._selection.suites[name])
        listed = read_questions(self._files(drawing.source, name), drawing.file, name, drawing.is_numeric)
        splits = [question.split for question in split_questions(listed, drawing)]
        return {split: splits.count(split) for split in SPLITS}

    def _files(self, place: Place, name: str) -> list[Path]:
        manifest = f"{self._plan.root}/data/{place.download}.json"
        if place.download and not Path(manifest).exists():
            raise UserError(
                f"the size of {name} is not known until `snakemake download` has fetched its data"
            )
        return placed_files(place, {str(place.download): [manifest]})

    def _question(self, bases: int | None) -> float:
        crop = fmean([family.crop for family in self._selection.families.values()] or [0])
        return WORDING + (crop if bases is None else min(bases, crop)) / 2

    def _answering(self, job: PlannedJob, asked: OutcomeSettings) -> Workload:
        split = range(self._selection_questions(job.tags["suite"])[asked.split])
        spoken = self._speaking(tuple(job.inputs["evidence"]), asked.split) or [len(asked.tools)] * len(split)
        menu = self._selection.menu(asked.library)
        beyond = bool(menu.most) and (asked.split, asked.evidence) == ("test", "real")
        each = [
            SubsetMenu(tools, menu.most).size + (beyond and tools > menu.largest)
            for tools in spoken[asked.start : asked.stop]
        ]
        if choices := job.inputs.get("choices"):  # one file has the four fixed baselines and the random ones
            each = [min(subsets, len(choices) + 3 + len(self._plan.config.seeds)) for subsets in each]
        return self._calls(asked, sum(each), min(fmean(spoken or [0]) / 2, menu.largest))

    def _on_demand(self, job: PlannedJob) -> Workload:
        """All of its calls are spent, unless there are fewer prompts."""
        asked, arm = OutcomeSettings(**job.settings.get("asking", job.settings)), job.settings.get("arm", {})

        def prompts(split: str) -> list[int]:
            count = self._selection_questions(self._selection.suites_with(split)[0])[split]
            spoken = self._speaking(tuple(job.inputs["evidence"]), split) or [len(asked.tools)] * count
            return [SubsetMenu(tools, asked.most_tools).size for tools in spoken]

        train = prompts("train")[: arm.get("train_questions")]
        given = job.settings.get("budgets") or [arm["most_calls"]]
        calls = min(sum(train), max(budget(one, len(train)) for one in given))
        calls += sum(min(count, CHECKS) for count in prompts("dev")) if arm else 0
        return self._calls(asked, calls, min(len(asked.tools) / 2, 3))

    def _calls(self, asked: OutcomeSettings, calls: int, tools: float) -> Workload:
        reply = GENERATED * limit if (limit := asked.answering.max_tokens) else 4 * ENTRY
        prompt = self._question(asked.answering.bases) + EVIDENCE[self._selection.tools.report] * tools
        return Workload(calls * (prompt + reply), calls)

    def _count_speaking(self, evidence: tuple[str, ...], split: str) -> list[int] | None:
        """How many tools have something to say on each question of the split, once they have run."""
        from fullgroup.store.records import iter_rows

        if not self._finished.issuperset(self._plan.job(path).name for path in evidence):
            return None
        counts = Counter[str]()
        for path in evidence:
            for row in iter_rows(path, ["split", "question_id", "entries"], split=[split]):
                counts[row["question_id"]] += any(row["entries"])
        return list(counts.values())

    def _on_menus(self, job: PlannedJob, arm: MenuTraining) -> Workload:
        prompts, prompt, entries = self._menus(job, arm)
        menu = prompt + (entries + ENTRY if arm.policy == "constrained" else ENTRY * entries)
        reply = prompt + GENERATED * ENTRY
        batches = ceil(min(prompts["train"], arm.train_questions or prompts["train"]) / arm.batch_size)
        steps = (arm.steps or arm.epochs * batches) if arm.learns else 0
        checkpoints = len(checkpoint_steps(steps, arm.checkpoint_every))
        if "weights" in job.outputs:
            scored = prompt + ENTRY if arm.objective == "sft" else menu
            each = arm.group_size * reply if arm.mode == "free" else scored
            tokens = TRAINED * arm.batch_size * (steps * each + arm.format_steps * menu)
            return Workload(tokens, checkpoints=checkpoints)
        asked = prompts[job.tags["split"]] * (checkpoints if job.tags["split"] == "dev" else 1)
        ways = job.settings["decoding"]
        return Workload(asked * sum(reply if way == "free" else menu for way in ways), asked * len(ways))

    def _menus(self, job: PlannedJob, arm: MenuTraining) -> Menus:
        if not isinstance(arm, SelectorArm):
            return self._task_menus(job.tags["task"])
        suites = [self._selection_questions(suite) for suite in self._selection.suites]
        prompts = {split: sum(suite[split] for suite in suites) for split in SPLITS}
        return prompts, self._question(arm.bases), self._selection.menu(arm.library).size

    def _read_task(self, name: str) -> Menus:
        from fullgroup.tasks.build import split_menus
        from fullgroup.tasks.loading import File, load_files

        task = self._plan.config.tasks[name]
        sources = [placed(one, task) for one in task.source]
        files = [File(path, one, one.split) for one in sources for path in self._files(one.place, name)]
        menus = load_files(files or [File(locate(str(task.path)), task)], task)
        menus, by_id = split_menus(menus, task)
        splits = list(by_id.values())
        tokens = fmean(len(str(menu.prompt)) for menu in menus) / 4
        return (
            {split: splits.count(split) for split in SPLITS},
            tokens,
            fmean(len(m.candidates) for m in menus),
        )


def _playing(playing: PlaySettings) -> Workload:
    players, protocol = len(playing.steps or playing.checkpoints) or 1, playing.protocol
    if playing.mode == "menu":
        rows = {
            Game(seats, rounds, show_meals=protocol.show_meals).rows for seats, rounds, *_ in playing.games
        }
        return Workload(players * TABLE_ROW * sum(rows))
    turns = players * sum(seats * rounds * episodes for seats, rounds, _, episodes in playing.games)
    return Workload(turns * (TURN + GENERATED * protocol.max_tokens), turns)


def _philosopher(settings: PhilosopherSettings) -> Workload:
    arm, protocol = settings.arm, settings.protocol
    games = training_games(arm, protocol.show_meals)
    if arm.mode == "menu":
        mixes, taught = training_mixes(arm, protocol.show_meals), arm.used().get("teaching_steps", 0)
        rows = sum(arm.teaching_views * mix[0].philosophers for mix in mixes[:taught])
        rows += sum(sum({game.turn_order: game.rows for game in mix}.values()) for mix in mixes[taught:])
        tokens = TRAINED * TABLE_ROW * rows
    else:
        turn = (1 + TRAINED) * TURN + (GENERATED + TRAINED) * protocol.max_tokens
        tokens = arm.groups * arm.group_size * turn * sum(game.turns for game in games)
    return Workload(tokens, checkpoints=len(checkpoint_steps(arm.total_steps, arm.checkpoint_every)))

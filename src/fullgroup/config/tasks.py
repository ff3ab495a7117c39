"""The `tasks` section: users' own prompts, candidates and rewards."""

from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from fullgroup.config.base import Distinct, KeyProblem, Name, Section
from fullgroup.config.limits import MAX_GRID, MAX_MENU
from fullgroup.config.locations import Location, listed
from fullgroup.config.reading import Reading
from fullgroup.config.training import ArmsSection, MenuTraining

BASELINES = ("random", "best_fixed")


class Columns(Section):
    """Where the file's names differ from the usual ones."""

    prompt: str | None = None
    """A text, or a list of chat messages. Usually `prompt` or `messages`."""
    candidates: str | None = None
    """A list, in a file with one row for each prompt. Usually `candidates`."""
    rewards: str | None = None
    """A list with a number for each candidate. Usually `rewards`."""
    candidate: str | None = None
    """One text, in a file with one row for each candidate. Usually `candidate`."""
    reward: str | None = None
    """That candidate's reward. Usually `reward`."""
    menu: Annotated[list[str], Distinct, Field(min_length=2)] | None = None
    """Columns whose names are the candidates and whose cells are their rewards."""
    id: str | None = None
    """Names a prompt. Usually `prompt_id`, `question_id` or `id`; a digest of the prompt if there is none."""
    split: str | None = None
    """`train`, `dev` or `test`. Usually `split`; splits that it lacks are drawn from `train`."""
    tools: str | None = None
    """The JSON schemas of the tools that the chat template offers. Usually `tools`."""
    chat_template_kwargs: str | None = None
    """Further arguments of the chat template. Usually `chat_template_kwargs`."""

    label: str | None = None
    """The right candidate. Several in a row make a menu of sets, each worth its F1. Usually `label`."""
    cost: str | list[str] | None = None
    """Costs, laid out as the rewards are. With `menu`, a list with a column for each candidate."""
    propensity: str | None = None
    """In a log: the probability with which the candidate whose reward is known was chosen."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        layouts = [self.candidates or self.rewards, self.candidate or self.reward, self.menu, self.label]
        lists_a_log = self.propensity and layouts[1] and not (self.rewards or self.label)
        if sum(map(bool, layouts)) > 1 + bool(lists_a_log):
            raise KeyProblem(
                "", "name `candidates` and `rewards`, or `candidate` and `reward`, or `menu`, or `label`"
            )
        if isinstance(self.cost, list) and (layouts[1] or len(self.cost) != len(self.menu or ())):
            raise KeyProblem("cost", "a list needs `menu`, and a column for each of its candidates")
        if self.label and (self.cost or self.propensity):
            raise KeyProblem("label", "a file of labels has no column of costs or propensities; see `costs`")
        return self


class TaskFile(Reading, Location):
    """A file of a task. The task's own keys for reading apply where this has none."""

    split: Literal["train", "dev", "test"] | None = None
    """The split of all its rows."""


class Task(Reading, ArmsSection):
    path: str | None = None
    """A CSV, TSV, Excel, JSONL, Parquet or YAML file of prompts, with labels or candidates and rewards."""
    source: Annotated[list[TaskFile], BeforeValidator(listed)] = []
    """In place of `path`: one file or several, each local, at a URL or on the hub."""
    columns: Columns = Columns()
    """The names of the file's columns."""
    chat: bool = True
    """Send a text prompt as a user's message. If false, candidates continue the text exactly as written."""
    trim: bool | None = None
    """Drop the spaces around prompts and candidates. Usually so, unless the candidates continue a text."""
    system: str | None = None
    """A system message for every prompt that has none."""
    group_by: str | None = None
    """A column whose equal values stay in one split."""
    dev: float = Field(0.15, gt=0, lt=1)
    """The share of prompts on which checkpoints are chosen."""
    test: float = Field(0.2, gt=0, lt=1)
    """The share of prompts that are reported."""
    most_prompts: dict[Literal["train", "dev", "test"], PositiveInt] | None = None
    """By split: keep a random sample of only so many, as in `{dev: 300, test: 1000}`."""
    split_seed: int = 0
    """Draws the splits."""
    drop_repeats: bool | None = None
    """A prompt in several splits stays only in the last of train, dev and test. False keeps all."""
    labels: list[str] | dict[str, str | None] | None = Field(None, max_length=MAX_MENU)
    """The labels, or a log's candidates: a list, or a word for each label, where null leaves it out."""
    other_labels: Literal["refuse", "drop"] | None = None
    """What becomes of a label that `labels` lacks. Usually it is refused."""
    label_separator: str | None = Field(None, min_length=1)
    """What stands between several labels in one cell. Usually `|`."""
    label_joiner: str | None = Field(None, min_length=1)
    """What stands between several labels in a reply. Usually a comma and a space."""
    costs: dict[str, float] | None = None
    """A cost for each candidate, in place of `columns.cost`."""
    cost_weight: (
        NonNegativeFloat
        | Annotated[list[NonNegativeFloat], Distinct, Field(min_length=1, max_length=MAX_GRID)]
        | None
    ) = None
    """The reward that a unit of cost takes away; usually 1. A list makes a task of each, and their curve."""
    curve: Name | None = None
    """Tasks with the same curve share one of quality against cost. A list of weights sets this."""
    logging: Literal["uniform"] | None = None
    """For a log without propensities: the known rewards are those of uniformly drawn candidates."""
    max_weight: float = Field(100, ge=1)
    """In training on a log, 1 / propensity is clipped to this."""
    template: str | None = None
    """A Jinja2 file that words each prompt, in place of `resources/prompts/task.j2`."""
    tfidf: bool = True
    """Fit the `tfidf` baseline."""
    scores_only: bool = False
    """To compare frozen heads over many seeds: no weights are kept, and an arm's seeds share one job."""
    training: MenuTraining = MenuTraining()
    """Defaults for every arm."""
    arms: dict[Name, MenuTraining] = {}
    """The policies to train."""

    DATA: ClassVar[set[str]] = {
        *Reading.model_fields,
        *("columns", "chat", "system", "trim", "logging", "costs"),
        *("group_by", "dev", "test", "split_seed", "drop_repeats", "most_prompts"),
        *("labels", "other_labels", "label_separator", "label_joiner"),
    }

    @field_validator("labels", mode="wrap")
    @classmethod
    def _one_message_for_both_forms(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError(
                f"give a list of up to {MAX_MENU:,} labels, or a word for each, with those that YAML would "
                f"read as true or false in quotes; got {given!r:.60}"
            ) from None

    def reading(self) -> dict[str, Any]:
        """The settings that decide the menus and their splits."""
        weight = {"cost_weight": self.weight} if self.has_costs else {}
        return self.model_dump(mode="json", include=self.DATA, exclude_none=True) | weight

    @property
    def words(self) -> dict[str, str | None]:
        """What the menu has for each of `labels`."""
        return {one: one for one in self.labels} if isinstance(self.labels, list) else self.labels or {}

    @property
    def is_logged(self) -> bool:
        return bool(self.columns.propensity or self.logging)

    @property
    def has_costs(self) -> bool:
        return bool(self.costs or self.columns.cost)

    @property
    def weight(self) -> float:
        assert not isinstance(self.cost_weight, list)
        return 1.0 if self.cost_weight is None else self.cost_weight

    @property
    def has_tfidf(self) -> bool:
        return self.tfidf and "tfidf" not in self.arms

    def by_weight(self, name: str) -> dict[str, Self]:
        """A list of weights makes `router-cost0.1` of the task `router`, and the same of its arms' names."""
        if not isinstance(self.cost_weight, list):
            return {name: self}
        tasks = {}
        for weight in sorted(self.cost_weight):
            end = f"-cost{Decimal(repr(weight)).normalize():f}"
            arms = {
                arm + end: one.model_copy(update={"start_from": one.start_from + end})
                if one.start_from
                else one
                for arm, one in self.arms.items()
            }
            comparisons = {
                title: [side + end * (side in self.arms) for side in pair]
                for title, pair in self.comparisons.items()
            }
            tasks[name + end] = self.model_copy(
                update={"cost_weight": weight, "curve": name, "arms": arms, "comparisons": comparisons}
            )
        return tasks

    @model_validator(mode="after")
    def _something_to_train_on(self) -> Self:
        if (self.path is None) == (not self.source):
            raise KeyProblem("path", "this key is required, or else `source`, but not both")
        if self.costs and self.columns.cost:
            raise KeyProblem("costs", "give these or `columns.cost`, not both")
        if self.cost_weight is not None and not self.has_costs:
            raise KeyProblem("cost_weight", "there is nothing to weigh; give `costs` or `columns.cost`")
        if self.logging and (self.columns.propensity or self.columns.label):
            raise KeyProblem("logging", "this is for a log of rewards that has no `columns.propensity`")
        if not self.is_logged and self.max_weight != Task.model_fields["max_weight"].default:
            raise KeyProblem("max_weight", "this is for a log; name `columns.propensity`, or set `logging`")
        if self.other_labels and not self.labels:
            raise KeyProblem("other_labels", "no label is other than those listed; list some under `labels`")
        if not self.chat and (self.columns.tools or self.columns.chat_template_kwargs):
            raise KeyProblem("columns", "tools and a chat template's arguments need `chat: true`")
        if self.columns.split and self.source and all(file.split for file in self.source):
            raise KeyProblem("columns.split", "each file under `source` has its `split`; give only one")
        if self.dev + self.test >= 1:
            raise KeyProblem("test", f"dev {self.dev} and test {self.test} leave no training prompts")
        if self.system and not self.chat:
            raise KeyProblem("system", "a system message needs `chat: true`")
        for name, arm in self.arms.items() if self.scores_only else ():
            if not arm.is_head or arm.tune_epochs or arm.grid or arm.start_from:
                raise KeyProblem(
                    f"arms.{name}",
                    "`scores_only` is for `policy: head`, without `tune_epochs`, `start_from` or a grid",
                )
        self.check_comparisons(self.arms, [*BASELINES, *["tfidf"] * self.has_tfidf])
        return self

"""What a table's declaration holds."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NotRequired, Protocol, TypedDict, TypeVar

from fullgroup.analysis.columns import Column
from fullgroup.analysis.sources import Query
from fullgroup.config.training import MenuTraining
from fullgroup.store.pack import Record

ContextRows = Sequence[Mapping[str, object]]
"""Rows of settings, which the SQL joins to the records."""
TESTED = "difference ci_low ci_high test p_value p_holm unlike"


class Pair(TypedDict):
    """A comparison, as `sql/shared/contrasts.sql` reads it."""

    method: str
    decoding: str
    against: str
    against_decoding: str
    pair: NotRequired[int]
    comparison: NotRequired[str]
    change: NotRequired[str]
    library: NotRequired[str]
    reward: NotRequired[str]
    mode: NotRequired[str]


@dataclass(frozen=True)
class Needs:
    """What one table reads in one study. With no records, the study has no such table."""

    records: list[Record]
    context: dict[str, ContextRows] = field(default_factory=dict)
    settings: dict[str, ContextRows] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    """Kinds that the SQL names, but that the study may have no record of."""
    constant: tuple[str, ...] = ()
    """Columns that will have one value only, so that no figure is drawn against them."""
    name: str = ""


class SectionStudy(Protocol):
    """One section's settings and records."""

    records: Sequence[Record]
    trained: list[str]


Of = TypeVar("Of", bound=SectionStudy)


class Table(Generic[Of]):
    section: str

    def __init__(
        self,
        name: str,
        title: str,
        about: str,
        columns: str,
        reads: Callable[[Of], Needs | None],
        *,
        inference: str | None = None,
        sql: str | None = None,
        new_columns: Mapping[str, Column] | None = None,
        exists_if: str = "always",
    ) -> None:
        """
        Args:
            columns: Names from `analysis.columns` or `new_columns`, with spaces between.
            reads: The records and context, or None where the study has no such table.
            inference: The function of `analysis.inference` that completes the SQL's rows.
            sql: The file in `analysis/sql/`, if it is not named as the table is.
            exists_if: When `reads` gives something, in words for the manual.
        """
        self.name, self.title, self.about, self.reads = name, title, about, reads
        self.columns, self.new_columns = tuple(columns.split()), dict(new_columns or {})
        self.exists_if = exists_if
        types = tuple(column.type.__name__ for column in self.new_columns.values())
        self.sql = Query(sql or name, self.columns, types, inference)


def needs_of(tables: Sequence[Table[Of]], study: Of) -> list[Needs]:
    found = ((table, table.reads(study)) for table in tables)
    clusters = pick(study.records, "clusters")  # which every interval and test needs
    return [
        replace(needs, name=table.name, records=needs.records + (clusters if table.sql.inference else []))
        for table, needs in found
        if needs and needs.records
    ]


def pick(records: Sequence[Record], kind: str, **wanted: object) -> list[Record]:
    """Each wanted tag is a value or a collection of them. A record that lacks the tag holds all values."""

    def matches(record: Record, tag: str, value: object) -> bool:
        allowed = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
        return record.tags.get(tag) is None or record.tags[tag] in allowed

    of_kind = (record for record in records if record.kind == kind)
    return [record for record in of_kind if all(matches(record, *item) for item in wanted.items())]


def has_one_budget(arm: MenuTraining) -> bool:
    """Whether the arm's own settings say how many rewards it takes, at any point of its grid."""
    return not arm.start_from and arm.grid.keys().isdisjoint(
        ("k", "group_size", "batch_size", "train_questions")
    )


def numbered(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair | {"pair": index} for index, pair in enumerate(pairs)]


def decision_table(prefix: str, key: str) -> Table[Of]:
    def reads(study: SectionStudy) -> Needs:
        tested = pick(study.records, "choices", split="test")
        fitted = [record for record in tested if record.tags.get("tfidf")]
        return Needs(fitted and fitted + [record for record in tested if "arm" in record.tags])

    return Table(
        f"{prefix}_decisions",
        "Cost of a decision",
        "The arithmetic that each method does to choose, and how much of the test a look-up would cover.",
        f"{key} method operations seen_share",
        reads,
        sql="decision_costs",
        exists_if="`tfidf` is fitted",
    )


def training_tables(prefix: str, tasks_of: Callable[[Of], ContextRows] | None = None) -> list[Table[Of]]:
    """`tasks_of` gives each arm's task, where a section has several."""
    return [
        Table(
            f"{prefix}_checkpoints",
            "Checkpoints",
            "Every checkpoint is scored on dev data, and the best is the one that is tested.",
            "arm seed step dev_score selected final peak",
            lambda study: Needs(pick(study.records, "checkpoints", arm=study.trained)),
            sql="checkpoint_scores",
            exists_if="there is a trained arm",
        ),
        Table(
            f"{prefix}_heads",
            "Heads",
            "What dev picked for each head, and how many prompts were longer than its encoder reads.",
            "arm seed learning_rate entropy_bonus head_updates frozen_score tuned_score is_tuned max_tokens "
            "prompts cut_prompts",
            lambda study: Needs(pick(study.records, "heads")),
            sql="head_settings",
            new_columns={
                "learning_rate": Column(float, "The head's first learning rate, which falls to 0."),
                "entropy_bonus": Column(float, "β, the weight of the policy's entropy."),
                "head_updates": Column(int, "The update of the frozen head that dev picked."),
                "frozen_score": Column(float, "The frozen head's dev score."),
                "tuned_score": Column(float, "The best dev score with a tuned encoder, if it was tuned."),
                "is_tuned": Column(bool, "The tuned encoder did better on dev, and was kept."),
                "max_tokens": Column(int, "The most tokens that the encoder reads of a prompt."),
                "prompts": Column(int, "Different prompts, in all splits."),
                "cut_prompts": Column(int, "Those of them that lost their end, as they will in service."),
            },
            exists_if="an arm has `policy: head`",
        ),
        Table(
            f"{prefix}_grid",
            "Grids",
            "Every point of an arm's grid on dev data. Other tables show the picked one as the arm.",
            "arm point seeds dev_score mean_dev_score picked",
            lambda study: Needs(pick(study.records, "grid")),
            sql="grid_scores",
            new_columns={
                "point": Column(str, "An arm with one value for each setting of its grid."),
                "mean_dev_score": Column(float, "The mean dev score of all checkpoints, which breaks ties."),
                "picked": Column(bool, "It is the point that dev data chose."),
            },
            exists_if="an arm has a list of values",
        ),
        Table(
            f"{prefix}_training",
            "Training",
            "What each update saw. Arms that train on different rewards are not on one scale.",
            "arm seed step loss training_reward entropy dead_groups menu_mass parse_rate"
            + (" task" if tasks_of else ""),
            lambda study: Needs(
                pick(study.records, "training", arm=study.trained),
                {"arm_tasks": tasks_of(study)} if tasks_of else {},
            ),
            sql="task_training" if tasks_of else "training_steps",
            exists_if="there is a trained arm",
        ),
    ]

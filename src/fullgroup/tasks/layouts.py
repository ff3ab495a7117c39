"""The candidates, rewards, costs and propensities of a table's rows, in each layout that a task may have."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fullgroup.config.limits import MAX_MENU
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError, suggest
from fullgroup.readers.tables import InputRow, InputTable, is_unknown

PerCandidate = Sequence[float | None]
"""A number for each candidate; None where a log does not have it."""

_LOG_HINT = "for a log, which knows only some rewards, name `columns.propensity` or set `logging: uniform`"


class RawMenu(NamedTuple):
    """A menu as the file has it, with rewards before any cost."""

    rows: list[InputRow]
    candidates: list[str]
    rewards: PerCandidate
    costs: PerCandidate | None = None
    propensities: PerCandidate | None = None
    id_content: object = None
    """Enters the id in place of the candidates, where all prompts have the same ones."""
    labels: frozenset[str] | None = None


def layout_of(table: InputTable, task: Task) -> str:
    columns = task.columns
    if columns.label:
        return "labels"
    if columns.candidate or columns.reward:
        return "rows"
    if columns.menu:
        return "columns"
    if task.is_logged and not columns.rewards and table.find("candidate"):
        return "rows"
    if columns.candidates or columns.rewards or table.find("candidates"):
        return "lists"
    if table.find("candidate"):
        return "rows"
    if table.find("rewards"):
        return "lists"
    if table.find("label"):
        return "labels"
    raise UserError(
        f"{table.path}: there is no column 'candidates' or 'candidate', nor 'label'; say under `columns` "
        f"which of {table.columns!r:.300} hold the candidates or the label"
    )


class LayoutReader:
    """`tidy(row, what, text)` gives a candidate as it is to be scored."""

    def __init__(self, table: InputTable, task: Task, tidy: Callable[[InputRow, str, str], str]) -> None:
        self._table, self._task, self._tidy = table, task, tidy
        self._cost, self._propensity = task.columns.cost, task.columns.propensity

    def _column(self, role: str) -> str:
        return self._table.column(getattr(self._task.columns, role) or role)

    def menu_columns(self) -> dict[str, str]:
        """Each candidate, by its column."""
        menu: dict[str, str] = {}
        for name in self._task.columns.menu or ():
            if (other := menu.setdefault(column := self._table.column(name), name)) != name:
                raise UserError(
                    f"{self._table.path}: the candidates {other!r} and {name!r} need a column each, "
                    f"and there is only {column!r}"
                )
        return menu

    def from_columns(self) -> Iterator[RawMenu]:
        menu = self.menu_columns()
        names = list(menu.values())
        for row in self._table:
            yield self._from_one_row(
                row, names, [self._reward(row, row.value(column), column) for column in menu]
            )

    def from_lists(self) -> Iterator[RawMenu]:
        """Two lists; or rewards by candidate, as in `{"small": 1, "large": 0}`."""
        column = self._column("rewards")
        for row in self._table:
            if (named := row.mapping(column)) is not None:
                texts = [self._tidy(row, f"a key of {column}", str(key)) for key in named]
                rewards = [self._reward(row, cell, column, repr(key)) for key, cell in named.items()]
                if self._task.columns.candidates and set(texts) != set(self._listed(row)):
                    raise row.error(f"{column} and {self._task.columns.candidates} name different candidates")
            else:
                texts, cells = self._listed(row), row.items(column)
                rewards = [self._reward(row, c, column, f"entry {n}", cells) for n, c in enumerate(cells, 1)]
            if len(texts) != len(rewards) or not texts:
                raise row.error(f"{len(texts)} candidates and {len(rewards)} rewards")
            yield self._from_one_row(row, texts, rewards)

    def _listed(self, row: InputRow) -> list[str]:
        column = self._column("candidates")
        texts = enumerate(row.texts(column, exact=True), 1)
        return [self._tidy(row, f"entry {number} of {column}", text) for number, text in texts]

    def _from_one_row(self, row: InputRow, texts: list[str], rewards: PerCandidate) -> RawMenu:
        check_candidates([row] * len(texts), texts)
        costs = None if self._cost is None else self._for_each(row, self._cost, texts)
        given = self._for_each(row, self._propensity, texts, one=True) if self._propensity else None
        return RawMenu([row], texts, rewards, costs, self._propensities([row] * len(texts), rewards, given))

    def _for_each(
        self, row: InputRow, name: str | list[str], texts: list[str], one: bool = False
    ) -> PerCandidate:
        """A number for each candidate: from a column each, a list, a mapping, or with `one` a single cell."""
        if isinstance(name, list):
            return [self._optional_number(row, row.value(column), column) for column in name]
        if (named := row.mapping(name)) is not None:
            return [self._optional_number(row, named.get(text), name, repr(text)) for text in texts]
        cell = row.value(name)
        cells = [None] if is_unknown(cell) else row.items(name)
        if len(cells) == 1 and one:
            return [self._optional_number(row, cells[0], name)] * len(texts)
        if len(cells) != len(texts):
            raise row.error(f"{name} needs a number for each of {len(texts)} candidates, got {cell!r:.60}")
        return [
            self._optional_number(row, cell, name, f"entry {n}", cells) for n, cell in enumerate(cells, 1)
        ]

    def candidate(self, row: InputRow) -> str:
        column = self._column("candidate")
        return self._tidy(row, column, row.text(column, exact=True))

    def from_rows(self, groups: Iterable[list[InputRow]], menu: list[str] | None) -> Iterator[RawMenu]:
        """A row for each candidate. A log has rows only for some of `menu`, or of a column of lists."""
        reward = self._column("reward")
        for rows in groups:
            texts = list(map(self.candidate, rows))
            rewards = [self._reward(row, row.value(reward), reward) for row in rows]
            costs, given = (
                [self._optional_number(row, row.value(name), name) for row in rows]
                if isinstance(name, str)
                else None
                for name in (self._cost, self._propensity)
            )
            if not self._task.is_logged:
                check_candidates(rows, texts)
                yield RawMenu(rows, texts, rewards, costs)
                continue
            _refuse_repeats(rows, texts)
            whole = menu or self._listed(rows[0])
            if menu is None:
                check_candidates([rows[0]] * len(whole), whole)
            for row, text in zip(rows, texts, strict=True):
                if text not in whole:
                    raise row.error(f"the candidate {text!r:.60} is not on the menu; {suggest(text, whole)}")
            known = _spread(rewards, texts, whole)
            costs, given = (values and _spread(values, texts, whole) for values in (costs, given))
            sources = dict(zip(texts, rows, strict=True))
            odds = self._propensities([sources.get(text, rows[0]) for text in whole], known, given)
            yield RawMenu(rows, whole, known, costs, odds, sorted(zip(texts, rewards, strict=True)))

    def _propensities(
        self, rows: list[InputRow], rewards: PerCandidate, given: PerCandidate | None
    ) -> PerCandidate | None:
        if not self._task.is_logged:
            return None
        share = sum(reward is not None for reward in rewards) / len(rewards)
        if given is None or (share == 1 and not any(p is not None for p in given)):
            given = [share] * len(rewards)
        for row, reward, p in zip(rows, rewards, given, strict=True):
            if reward is not None and (p is None or not 0 < p <= 1):
                raise row.error(
                    f"{self._propensity} is {'empty' if p is None else p}; it is the probability with which "
                    "the logged candidate was chosen, above 0 and at most 1"
                )
        return [None if reward is None else p for reward, p in zip(rewards, given, strict=True)]

    def _optional_number(
        self, row: InputRow, cell: object, column: str, part: str = "", beside: Sequence[object] = ()
    ) -> float | None:
        return None if is_unknown(cell) else row.number_in(cell, column, part, beside)

    def _reward(
        self, row: InputRow, cell: object, column: str, part: str = "", beside: Sequence[object] = ()
    ) -> float | None:
        if self._task.is_logged:
            return self._optional_number(row, cell, column, part, beside)
        try:
            return row.number_in(cell, column, part, beside)
        except UserError as error:
            raise UserError(f"{error}; {_LOG_HINT}" if is_unknown(cell) else str(error)) from None


def _spread(values: PerCandidate, logged: list[str], menu: list[str]) -> list[float | None]:
    """The values of the `logged` candidates at their places in the menu, and None elsewhere."""
    return list(map(dict(zip(logged, values, strict=True)).get, menu))


def check_candidates(rows: list[InputRow], texts: list[str]) -> None:
    """`rows` has the row of each."""
    if len(texts) < 2:
        raise rows[0].error(f"this prompt has one candidate, and a menu needs at least two; {_LOG_HINT}")
    if len(texts) > MAX_MENU:
        raise rows[0].error(f"this prompt has {len(texts):,} candidates, and the limit is {MAX_MENU:,}")
    _refuse_repeats(rows, texts)


def _refuse_repeats(rows: list[InputRow], texts: list[str]) -> None:
    lines: dict[str, int] = {}
    for row, text in zip(rows, texts, strict=True):
        if text in lines:
            also = f", here and on {row.table.unit} {lines[text]}" if lines[text] != row.line else ""
            raise row.error(f"the candidate {text!r:.60} is in this prompt's menu twice{also}")
        lines[text] = row.line

"""A user's file as menus, from three layouts: lists, a row for each candidate, or a column for each."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fullgroup.config.limits import MAX_MENU
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError
from fullgroup.readers.tables import Row, Table, read_table
from fullgroup.store.fingerprint import digest
from fullgroup.tasks.prompts import Prompt, holds_tools, messages_in, template_arguments_in, tools_in

log = logging.getLogger(__name__)

USUAL = {
    "prompt": ("prompt", "messages"),
    "candidates": ("candidates",),
    "rewards": ("rewards",),
    "candidate": ("candidate",),
    "reward": ("reward",),
    "id": ("prompt_id", "question_id", "id"),
    "split": ("split",),
    "tools": ("tools",),
    "chat_template_kwargs": ("chat_template_kwargs",),
}
SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")

Entry = tuple[Row, str, float]
"""A candidate and its reward, with the row that gave them."""


@dataclass(frozen=True)
class Menu:
    id: str
    prompt: Prompt
    candidates: list[str]
    rewards: list[float]
    group: str | None
    split: str | None
    """The split that the file gives it."""
    where: str
    tools: list[dict[str, Any]] | None = None
    chat_template_kwargs: dict[str, Any] | None = None


class _Shared(NamedTuple):
    """What the rows of one menu must agree on."""

    prompt: Prompt
    tools: list[dict[str, Any]] | None
    chat_template_kwargs: dict[str, Any] | None
    split: str | None
    group: str | None


def load_menus(path: Path, task: Task) -> list[Menu]:
    names = {role: (own,) if (own := getattr(task.columns, role)) else usual for role, usual in USUAL.items()}
    expected = [*(name for group in names.values() for name in group), *(task.columns.menu or ())]
    return _Loader(read_table(path, expected, task), task, names).menus()


class _Loader:
    def __init__(self, table: Table, task: Task, names: dict[str, tuple[str, ...]]) -> None:
        self.table, self.task, self.names = table, task, names
        self.prompt = table.column(*names["prompt"])
        self.menu = self._menu_columns()
        self.id, self.split, self.tools, self.arguments = map(
            self._optional, ("id", "split", "tools", "chat_template_kwargs")
        )
        self.group = table.column(task.group_by) if task.group_by else None
        self.warnings: dict[str, set[int]] = {}
        if self.tools and not task.columns.tools and not holds_tools(table, self.tools):
            for row in table:
                if row.value(self.tools):
                    self._warn(row, f"{self.tools} holds no JSON schemas, and does not reach the prompt")
            self.tools = None

    def _menu_columns(self) -> dict[str, str]:
        """Each candidate, by its column."""
        menu: dict[str, str] = {}
        for name in self.task.columns.menu or ():
            if (other := menu.setdefault(column := self.table.column(name), name)) != name:
                raise UserError(
                    f"{self.table.path}: the candidates {other!r} and {name!r} need a column each, "
                    f"and there is only {column!r}"
                )
        return menu

    def _optional(self, role: str) -> str | None:
        """A column with a usual name has that role, unless the config gives it another."""
        columns = self.task.columns
        if own := getattr(columns, role):
            return self.table.column(own)
        named = (columns.candidates, columns.rewards, columns.candidate, columns.reward)
        taken = {*self.menu, *(self.table.find(name) for name in named if name)}
        found = (self.table.find(name) for name in self.names[role])
        return next((column for column in found if column and column not in taken), None)

    def _warn(self, row: Row, cause: str) -> None:
        self.warnings.setdefault(cause, set()).add(row.line)

    def menus(self) -> list[Menu]:
        columns, table = self.task.columns, self.table
        shared = {row: self._shared(row) for row in table}
        lists = columns.candidates or columns.rewards or table.find("candidates")
        if not columns.menu and (columns.candidate or columns.reward or not lists):
            found = self._from_rows(shared)
        else:
            if self.id:
                table.require_unique(self.id)
            found = [
                self._from_columns(row) if self.menu else self._from_lists(row, shared[row]) for row in table
            ]
        if str(table.rows[-1].value(self.prompt)).strip(" :").lower() in TOTALS:
            self._warn(table.rows[-1], "this looks like a row of totals, and is read as a prompt")
        seen: Counter[str] = Counter()
        menus = [self._menu(entries, shared, seen) for entries in found]
        for cause, lines in self.warnings.items():
            log.warning(
                "%s, %s %d (%d rows in all): %s", table.path, table.unit, min(lines), len(lines), cause
            )
        return menus

    def _from_lists(self, row: Row, shared: _Shared) -> list[Entry]:
        column, is_continued = self.table.column(*self.names["candidates"]), self._is_continued(shared.prompt)
        texts, rewards = row.texts(column, exact=True), row.numbers(self.table.column(*self.names["rewards"]))
        if len(texts) != len(rewards) or not texts:
            raise row.error(f"{len(texts)} candidates and {len(rewards)} rewards")
        texts = [
            self._trimmed(row, f"entry {n} of {column}", text, is_continued)
            for n, text in enumerate(texts, 1)
        ]
        return [(row, text, reward) for text, reward in zip(texts, rewards, strict=True)]

    def _from_columns(self, row: Row) -> list[Entry]:
        return [(row, name, row.number(column)) for column, name in self.menu.items()]

    def _from_rows(self, shared: dict[Row, _Shared]) -> list[list[Entry]]:
        if not self.task.columns.candidate and not self.table.find("candidate"):
            raise UserError(
                f"{self.table.path}: there is no column 'candidates' or 'candidate'; say under `columns` "
                f"which of {self.table.columns!r:.300} hold the candidates"
            )
        candidate, reward = (self.table.column(*self.names[role]) for role in ("candidate", "reward"))
        # A column that is merely called `id`, and differs in every row, numbers the rows and not the prompts.
        if (
            self.id
            and not self.task.columns.id
            and len({r.get(self.id) for r in self.table}) == len(self.table)
        ):
            self.id = None
        menus: dict[str, list[Entry]] = {}
        for row, own in shared.items():
            key = row.text(self.id) if self.id else digest([own.prompt, own.tools, own.chat_template_kwargs])
            text = self._trimmed(
                row, candidate, row.text(candidate, exact=True), self._is_continued(own.prompt)
            )
            menus.setdefault(key, []).append((row, text, row.number(reward)))
        return list(menus.values())

    def _is_continued(self, prompt: Prompt) -> bool:
        return not self.task.chat or (isinstance(prompt, list) and prompt[-1]["role"] == "assistant")

    def _trimmed(self, row: Row, what: str, text: str, is_continued: bool) -> str:
        """Spaces around a text are kept where a candidate continues it, unless `trim` says otherwise."""
        if text == text.strip() or self.task.trim is False or (self.task.trim is None and is_continued):
            return text
        if not text.strip():
            raise row.error(f"{what} is empty")
        if self.task.trim is None:
            self._warn(row, "spaces around a text were dropped; set `trim` to false to keep them, or to true")
        return text.strip()

    def _prompt(self, row: Row) -> Prompt:
        if (messages := messages_in(row, self.prompt)) is None:
            row.text(self.prompt)  # spaces alone are no prompt
            text = self._trimmed(row, self.prompt, row.text(self.prompt, exact=True), not self.task.chat)
            if not self.task.chat:
                return text
            messages = [{"role": "user", "content": text}]
        if self.task.system and messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": self.task.system})
        return messages

    def _shared(self, row: Row) -> _Shared:
        prompt, tools, arguments = (
            self._prompt(row),
            tools_in(row, self.tools),
            template_arguments_in(row, self.arguments),
        )
        if isinstance(prompt, str) and (tools or arguments):
            self._warn(row, "with `chat: false`, tools and the chat template's arguments do not reach a text")
            tools = arguments = None
        split = row.text(self.split) if self.split else None
        if split and split.lower() not in SPLITS:
            raise row.error(f"{self.split} is {split!r}; expected train, dev or test")
        return _Shared(
            prompt, tools, arguments, split and SPLITS[split.lower()], self.group and row.label(self.group)
        )

    def _menu(self, entries: list[Entry], shared: dict[Row, _Shared], seen: Counter[str]) -> Menu:
        rows, candidates, rewards = map(list, zip(*entries, strict=True))
        first, own = rows[0], shared[rows[0]]
        _check_candidates(entries)
        for row in dict.fromkeys(rows):
            for what in own._fields:
                if getattr(shared[row], what) != getattr(own, what):
                    raise row.error(
                        f"the {what} differs from that on {self.table.unit} {first.line}, in one menu"
                    )
        name = first.text(self.id) if self.id else digest([own.prompt, sorted(candidates)])[:16]
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        return Menu(id=name, candidates=candidates, rewards=rewards, where=first.where, **own._asdict())


def _check_candidates(entries: list[Entry]) -> None:
    row = entries[0][0]
    if len(entries) < 2:
        raise row.error("this prompt has one candidate, and a menu needs at least two")
    if len(entries) > MAX_MENU:
        raise row.error(f"this prompt has {len(entries):,} candidates, and the limit is {MAX_MENU:,}")
    lines: dict[str, int] = {}
    for row, text, _ in entries:
        if text in lines:
            also = f", here and on {row.table.unit} {lines[text]}" if lines[text] != row.line else ""
            raise row.error(f"the candidate {text!r:.60} is in this prompt's menu twice{also}")
        lines[text] = row.line

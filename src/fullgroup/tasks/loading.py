"""Reads a task's files as menus. Candidates and rewards come from `layouts`, or from `labels`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fullgroup.config.reading import Reading
from fullgroup.config.tasks import Task
from fullgroup.errors import UserError, suggest
from fullgroup.readers.tables import InputRow, InputTable, read_table, refuse_unused
from fullgroup.store.fingerprint import digest
from fullgroup.tasks.checks import refuse_unexplored, refuse_unused_keys
from fullgroup.tasks.labels import LabelMenu, refuse_near_duplicates
from fullgroup.tasks.layouts import LayoutReader, PerCandidate, RawMenu, check_candidates, layout_of
from fullgroup.tasks.prompts import Prompt, holds_tools, messages_in, template_arguments_in, tools_in
from fullgroup.tasks.splits import SplitItem, split_in

log = logging.getLogger(__name__)

USUAL_COLUMNS = {
    "prompt": ("prompt", "messages"),
    "candidates": ("candidates",),
    "rewards": ("rewards",),
    "candidate": ("candidate",),
    "reward": ("reward",),
    "label": ("label",),
    "id": ("prompt_id", "question_id", "id"),
    "split": ("split",),
    "tools": ("tools",),
    "chat_template_kwargs": ("chat_template_kwargs",),
}
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


@dataclass(frozen=True)
class LoadedMenu(SplitItem):
    prompt: Prompt
    candidates: list[str]
    rewards: PerCandidate
    """Minus the weighted costs."""
    tools: list[dict[str, Any]] | None = None
    chat_template_kwargs: dict[str, Any] | None = None
    costs: PerCandidate | None = None
    propensities: PerCandidate | None = None
    labels: frozenset[str] | None = None
    has_own_id: bool = False


class File(NamedTuple):
    path: Path
    reading: Reading
    split: str | None = None


class _PromptFields(NamedTuple):
    """What the rows of one menu must agree on."""

    prompt: Prompt
    tools: list[dict[str, Any]] | None
    chat_template_kwargs: dict[str, Any] | None
    split: str | None
    group: str | None


def load_menus(path: Path, task: Task, strict: bool = True) -> list[LoadedMenu]:
    return load_files([File(path, task)], task, strict)


def load_files(files: Sequence[File], task: Task, strict: bool = True) -> list[LoadedMenu]:
    """Unless `strict`, a setting may have no effect, as when a trained task's are applied to a new file."""
    names = {
        role: (own,) if (own := getattr(task.columns, role)) else usual
        for role, usual in USUAL_COLUMNS.items()
    }
    expected = [*(name for group in names.values() for name in group), *(task.columns.menu or ())]
    loaders = [
        _FileLoader(read_table(file.path, expected, file.reading), task, names, file.split) for file in files
    ]
    labelled = [loader.table for loader in loaders if loader.layout == "labels"]
    labels, logged = LabelMenu(labelled, task) if labelled else None, _logged_menu(loaders, task)
    if strict:
        _refuse_unused(loaders, labels, task)
    raw = [list(loader.raw_menus(labels, logged)) for loader in loaders]
    if task.is_logged:
        refuse_unexplored([menu for own in raw for menu in own])
    seen: Counter[str] = Counter()
    menus = [
        menu
        for number, (loader, own) in enumerate(zip(loaders, raw, strict=True), 1)
        for menu in loader.menus(own, seen, f"{number}:" * (len(loaders) > 1))
    ]
    if not menus:
        raise UserError(f"{files[0].path}: no row has a reward")
    return menus


def _refuse_unused(loaders: Sequence["_FileLoader"], labels: LabelMenu | None, task: Task) -> None:
    where = loaders[0].table.path
    refuse_unused([loader.table for loader in loaders])
    refuse_unused_keys(task, {loader.layout for loader in loaders}, where)
    if task.label_joiner and labels and not labels.has_sets:
        raise UserError(f"{where}: `label_joiner` has no effect, since each row has one label")
    if task.system and not any(loader.takes_system for loader in loaders):
        raise UserError(f"{where}: `system` has no effect, since each prompt has its own system message")
    prompts = (own.prompt for loader in loaders for own in loader.shared.values())
    if not task.chat and not any(isinstance(prompt, str) for prompt in prompts):
        raise UserError(f"{where}: `chat: false` has no effect, since each prompt is a conversation")


def _logged_menu(loaders: Sequence["_FileLoader"], task: Task) -> list[str] | None:
    """The candidates of a log with a row for each choice, unless each row lists its own."""
    logs = [loader for loader in loaders if task.is_logged and loader.layout == "rows"]
    if not logs:
        return None
    table, listed = logs[0].table, task.columns.candidates
    listed = table.column(listed) if listed else table.find("candidates")
    if sum(map(bool, (listed, task.columns.menu, task.labels))) > 1:
        raise UserError(
            f"{table.path}: a log's menu comes from only one of `labels`, `columns.menu` and a column of "
            "candidates"
        )
    if any(word != label for label, word in task.words.items()):
        raise UserError(f"{table.path}: a log's candidates cannot be reworded; give `labels` as a list")
    if listed:
        return None
    if not (menu := sorted(task.columns.menu or task.words)):
        first: dict[str, InputRow] = {}
        for loader in logs:
            for row in loader.table:
                first.setdefault(loader.layouts.candidate(row), row)
        refuse_near_duplicates(first, "candidate")
        menu = sorted(first)
    check_candidates([logs[0].table.rows[0]] * len(menu), menu)
    return menu


class _FileLoader:
    def __init__(
        self, table: InputTable, task: Task, names: dict[str, tuple[str, ...]], split: str | None
    ) -> None:
        self.table, self.task, self.names, self.given_split = table, task, names, split
        self.prompt, self.layout = table.column(*names["prompt"]), layout_of(table, task)
        self.layouts = LayoutReader(table, task, self._candidate)
        self.menu = self.layouts.menu_columns() if self.layout == "columns" else {}
        self.id, self.split, self.tools, self.arguments = map(
            self._optional, ("id", "split", "tools", "chat_template_kwargs")
        )
        self.group = table.column(task.group_by) if task.group_by else None
        self.warnings: dict[str, set[int]] = {}
        self.takes_system = False
        self._net: dict[frozenset[str], tuple[PerCandidate, PerCandidate | None]] = {}
        if self.tools and not task.columns.tools and not holds_tools(table, self.tools):
            for row in table:
                if row.value(self.tools):
                    self._warn(row, f"{self.tools} holds no JSON schemas, and does not reach the prompt")
            self.tools = None
        self._refuse_totals()
        self.shared = {row: self._shared(row) for row in table}
        if self.layout in ("labels", "columns") and isinstance(task.columns.cost, str):
            raise UserError(
                f"{table.path}: one column cannot hold every candidate's cost; give `costs`, or with "
                "`columns.menu` a list of columns"
            )

    def _refuse_totals(self) -> None:
        """With a label that other rows have too, it is a prompt like theirs."""
        *above, last = self.table.rows
        if not isinstance(text := last.value(self.prompt), str) or text.strip(" :").lower() not in TOTALS:
            return
        label = self.table.column(*self.names["label"]) if self.layout == "labels" else None
        if not label or all(row.value(label) != last.value(label) for row in above):
            raise last.error(
                f"{text!r} looks like a row of totals; delete it, or move it up if it is a prompt"
            )

    def _optional(self, role: str) -> str | None:
        """A column with a usual name has that role, unless the config gives it another."""
        columns = self.task.columns
        if own := getattr(columns, role):
            return self.table.column(own)
        named = (columns.candidates, columns.rewards, columns.candidate, columns.reward, columns.label)
        taken = {*self.menu, *(self.table.find(name) for name in named if name)}
        found = (self.table.find(name) for name in self.names[role])
        return next((column for column in found if column and column not in taken), None)

    def _warn(self, row: InputRow, cause: str) -> None:
        self.warnings.setdefault(cause, set()).add(row.line)

    def raw_menus(self, labels: LabelMenu | None, logged: list[str] | None) -> Iterator[RawMenu]:
        if self.layout == "rows":
            return self.layouts.from_rows(self._groups(), logged)
        if self.id:
            self.table.require_unique(self.id)
        if self.layout == "labels" and labels:
            found = ((row, labels.of[row]) for row in self.table if row in labels.of)
            return (
                RawMenu([row], labels.candidates, labels.rewards(own), id_content=sorted(own), labels=own)
                for row, own in found
            )
        return self.layouts.from_columns() if self.menu else self.layouts.from_lists()

    def menus(self, raw_menus: Iterable[RawMenu], seen: Counter[str], prefix: str) -> list[LoadedMenu]:
        table, menus = self.table, []
        for raw in raw_menus:
            if any(reward is not None for reward in raw.rewards):
                menus.append(self._menu(raw, seen, prefix))
            else:
                self._warn(raw.rows[0], "no reward is known, so the prompt is left out")
        for cause, lines in self.warnings.items():
            log.warning(
                "%s, %s %d (%d rows in all): %s", table.path, table.unit, min(lines), len(lines), cause
            )
        return menus

    def _groups(self) -> list[list[InputRow]]:
        """The rows of each menu. In a log, each row is a decision of its own, unless it shares an id."""
        # A column that is merely called `id`, and differs in every row, numbers the rows and not the prompts.
        is_numbering = self.id and len({row.get(self.id) for row in self.table}) == len(self.table)
        if is_numbering and not self.task.columns.id:
            self.id = None
        groups: dict[object, list[InputRow]] = {}
        for row, own in self.shared.items():
            asked = row if self.task.is_logged else digest([own.prompt, own.tools, own.chat_template_kwargs])
            groups.setdefault(row.text(self.id) if self.id else asked, []).append(row)
        return [part for rows in groups.values() for part in self._by_split(rows)]

    def _by_split(self, rows: list[InputRow]) -> list[list[InputRow]]:
        """A whole menu may stand in several splits."""
        parts: dict[str | None, list[InputRow]] = {}
        for row in rows:
            parts.setdefault(self.shared[row].split, []).append(row)
        is_repeated = len(parts) > 1 and (
            len({frozenset(map(self.layouts.candidate, part)) for part in parts.values()}) == 1
        )
        return list(parts.values()) if is_repeated else [rows]

    def _candidate(self, row: InputRow, what: str, text: str) -> str:
        return self._trimmed(row, what, text, self._is_continued(self.shared[row].prompt))

    def _is_continued(self, prompt: Prompt) -> bool:
        return not self.task.chat or (isinstance(prompt, list) and prompt[-1]["role"] == "assistant")

    def _trimmed(self, row: InputRow, what: str, text: str, is_continued: bool) -> str:
        """Spaces around a text are kept where a candidate continues it, unless `trim` says otherwise."""
        if text == text.strip() or self.task.trim is False or (self.task.trim is None and is_continued):
            return text
        if not text.strip():
            raise row.error(f"{what} is empty")
        if self.task.trim is None:
            self._warn(row, "spaces around a text were dropped; set `trim` to false to keep them, or to true")
        return text.strip()

    def _prompt(self, row: InputRow) -> Prompt:
        if (messages := messages_in(row, self.prompt)) is None:
            row.text(self.prompt)  # spaces alone are no prompt
            text = self._trimmed(row, self.prompt, row.text(self.prompt, exact=True), not self.task.chat)
            if not self.task.chat:
                return text
            messages = [{"role": "user", "content": text}]
        if self.task.system and messages[0]["role"] != "system":
            self.takes_system = True
            messages.insert(0, {"role": "system", "content": self.task.system})
        return messages

    def _shared(self, row: InputRow) -> _PromptFields:
        prompt, tools, arguments = (
            self._prompt(row),
            tools_in(row, self.tools),
            template_arguments_in(row, self.arguments),
        )
        if isinstance(prompt, str) and (tools or arguments):
            self._warn(row, "with `chat: false`, tools and the chat template's arguments do not reach a text")
            tools = arguments = None
        split = self.given_split or split_in(row, self.split)
        return _PromptFields(prompt, tools, arguments, split, self.group and row.label(self.group))

    def _menu(self, raw: RawMenu, seen: Counter[str], prefix: str) -> LoadedMenu:
        first, own = raw.rows[0], self.shared[raw.rows[0]]
        for row in raw.rows[1:]:
            for what in own._fields:
                if getattr(self.shared[row], what) != getattr(own, what):
                    raise row.error(
                        f"the {what} differs from that on {self.table.unit} {first.line}, in one menu"
                    )
        content = sorted(raw.candidates) if raw.id_content is None else raw.id_content
        name = prefix + first.text(self.id) if self.id else digest([own.prompt, content])[:16]
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        if raw.labels is not None and raw.labels not in self._net:  # rows with equal labels share their lists
            self._net[raw.labels] = self._less_costs(raw)
        rewards, costs = self._less_costs(raw) if raw.labels is None else self._net[raw.labels]
        found = {"costs": costs, "propensities": raw.propensities, "labels": raw.labels, **own._asdict()}
        found["has_own_id"] = bool(self.id)
        return LoadedMenu(name, candidates=raw.candidates, rewards=rewards, where=first.where, **found)

    def _less_costs(self, raw: RawMenu) -> tuple[PerCandidate, PerCandidate | None]:
        fixed = self.task.costs
        costs = [fixed.get(text) for text in raw.candidates] if fixed else raw.costs
        if costs is None:
            return raw.rewards, None
        net: list[float | None] = []
        for text, reward, cost in zip(raw.candidates, raw.rewards, costs, strict=True):
            if reward is not None and cost is None:
                hint = f" under `costs`; {suggest(text, fixed)}" if fixed else ""
                raise raw.rows[0].error(f"the candidate {text!r:.60} has no cost{hint}")
            net.append(None if reward is None or cost is None else reward - self.task.weight * cost)
        return net, costs

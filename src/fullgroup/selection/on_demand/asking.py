"""The reasoner behind a job's `Calls`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from fullgroup.models.hub.handle import ModelHandle
from fullgroup.selection.on_demand.calls import Calls, Wanted
from fullgroup.selection.outcome_table import mark
from fullgroup.selection.outcomes import Entries, cases_of, entries_in_split, graded, speaking
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner import Answering, open_reasoner
from fullgroup.selection.settings import OutcomeSettings
from fullgroup.store.cache import AnswerCache
from fullgroup.store.fingerprint import digest
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace


class Asker:
    def __init__(
        self, answer: Answering, evidence: Sequence[Row], settings: OutcomeSettings, workspace: Workspace
    ) -> None:
        self._answer, self._evidence, self._settings = answer, evidence, settings
        # The answer cache keeps no failure of an endpoint, and a job that starts over must meet the same.
        self._failed = AnswerCache(workspace.state, "failed", workspace.clock)
        self.outcomes: list[Row] = []
        """One for each call so far."""

    def calls(self, questions: Sequence[Question]) -> Calls:
        """For questions of one split."""
        entries = entries_in_split(self._evidence, questions[0].split)
        heard = [speaking(question.question_id, entries, self._settings.tools) for question in questions]
        return Calls(heard, partial(self._marks, questions, entries))

    def _marks(self, questions: Sequence[Question], entries: Entries, wanted: Wanted) -> list[float]:
        pairs = {digest([questions[at].key, subset]): (questions[at], subset) for at, subset in wanted}
        new = {key: pair for key, pair in pairs.items() if key not in self._failed}
        asked = list(new.values())
        answers = list(self._answer(cases_of(asked, entries, self._settings.tools), lambda count: None))
        found = dict(zip(new, graded(asked, answers, entries, self._settings), strict=True))
        with self._failed:
            for key in (key for key, row in found.items() if row["failure"]):
                self._failed[key] = found[key]
        rows = [found.get(key) or self._failed[key] for key in pairs]
        self.outcomes += rows
        return list(map(mark, rows))


@contextmanager
def open_asker(
    evidence: Sequence[Row],
    settings: OutcomeSettings,
    model: ModelHandle,
    workspace: Workspace,
    expected: int,
) -> Iterator[Asker]:
    with open_reasoner(settings, model, workspace, expected) as answer:
        yield Asker(answer, evidence, settings, workspace)

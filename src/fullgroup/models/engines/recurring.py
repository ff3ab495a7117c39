"""A cache of next-token logits, for contexts that recur, as a game's prompts do."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fullgroup.models.scoring.candidates import prepare, run_passes
from fullgroup.models.scoring.logits import whole_logits
from fullgroup.models.scoring.passes import PassLayout
from fullgroup.models.scoring.shared_start import SharedStart
from fullgroup.models.scoring.tree import Entry, shared_length

Context = tuple[int, ...]
_KEPT_BYTES = 2**28


class NextLogits:
    """For one model with fixed weights. A context is computed once, and all contexts' common start once."""

    def __init__(self, model: Any, token_budget: int) -> None:
        self._model, self._budget, self._start = model, token_budget, SharedStart(model)
        self._known: OrderedDict[Context, Tensor] = OrderedDict()
        self._common: Context | None = None

    def __contains__(self, context: Context) -> bool:
        return context in self._known

    def of(self, contexts: Sequence[Context]) -> Tensor:
        """[contexts, vocabulary], on the CPU."""
        if missing := sorted(set(contexts) - self._known.keys()):
            self._compute(missing)
        for context in contexts:
            self._known.move_to_end(context)
        logits = torch.stack([self._known[context] for context in contexts])
        while len(self._known) * logits[0].nbytes > _KEPT_BYTES:
            self._known.popitem(last=False)
        return logits

    @torch.no_grad()
    def _compute(self, contexts: list[Context]) -> None:
        """The start only ever shrinks, so its keys and values stay good."""
        common = contexts[0] if self._common is None else self._common
        self._common = common[: min(shared_length(common, end) for end in (contexts[0], contexts[-1]))]
        budget = prepare(self._model, contexts, [[[0]]] * len(contexts), self._budget)
        compared = [*map(list, contexts), [*self._common, -1]]
        with self._start.of(compared, max(map(len, contexts)) + 1) as shared:
            entries = [Entry(context[shared:], (0,)) for context in contexts]
            logits, order = run_passes(self._model, entries, budget, True, _read)
        for entry, row in zip(order, logits.float().cpu(), strict=True):
            self._known[contexts[0][:shared] + entry.prompt] = row.clone()


def _read(model: Any, entries: Sequence[Entry], layout: PassLayout, budget: int) -> Tensor:
    return whole_logits(model, *layout)

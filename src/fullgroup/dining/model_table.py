"""A model's policy table: the score of each reply to each observation."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fullgroup.dining.game import NO_CALL, Game
from fullgroup.dining.prompts import table_menus
from fullgroup.dining.settings import ProtocolSettings
from fullgroup.errors import UserError
from fullgroup.models.hub.adapters import AdapterSwitch
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.models.hub.loading import load_model, load_tokenizer
from fullgroup.models.prompts.rendering import Renderer
from fullgroup.models.scoring.candidates import score_candidates

_LEAST = 1e-9


class TableScorer:
    def __init__(self, model: Any, renderer: Renderer, token_budget: int | None) -> None:
        self._switch = AdapterSwitch(model)
        self._renderer = renderer
        self._token_budget = token_budget

    @classmethod
    def load(cls, model: ModelHandle, token_budget: int | None) -> "TableScorer":
        return cls(load_model(model), Renderer(load_tokenizer(model)), token_budget)

    @torch.no_grad()
    def scores(self, game: Game, protocol: ProtocolSettings, adapter: Path | None = None) -> np.ndarray:
        """[observations, replies] summed log-probabilities: of all five, or of the calls alone."""
        prompts, replies = table_menus(self._renderer, game, protocol)
        if not protocol.renormalise:
            replies = [menu[:NO_CALL] for menu in replies]
        model = self._switch.load(adapter)
        scores = torch.stack(score_candidates(model, prompts, replies, self._token_budget))
        if not scores.isfinite().all():
            raise UserError(
                "the model's scores are not finite; if its dtype is float16, try bfloat16 or float32"
            )
        return scores.cpu().double().numpy()


def log_table(scores: Tensor, temperature: float) -> Tensor:
    """Log-probabilities of the five actions. Where only the calls are scored, the rest is no call."""
    if scores.shape[1] == NO_CALL:
        rest = (1 - scores.exp().sum(dim=1, keepdim=True)).clamp(min=_LEAST).log()
        scores = torch.cat([scores, rest], dim=1)
    return (scores / temperature).log_softmax(dim=1)


def softmax_policy(scores: np.ndarray, temperature: float) -> np.ndarray:
    table = log_table(torch.from_numpy(scores), temperature or 1).exp().numpy()
    return table if temperature else np.eye(table.shape[1])[table.argmax(axis=1)]

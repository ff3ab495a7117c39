"""A model's policy table: the score of each of the five replies to each observation."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from fullgroup.dining.game import Game
from fullgroup.dining.prompts import table_menus
from fullgroup.errors import UserError
from fullgroup.models.adapters import AdapterSwitch
from fullgroup.models.handle import ModelHandle
from fullgroup.models.loading import load_model, load_tokenizer
from fullgroup.models.prompts import Renderer
from fullgroup.models.scoring import score_candidates
from fullgroup.store.job import Job


class TableScorer:
    def __init__(self, model: Any, renderer: Renderer, token_budget: int) -> None:
        self._switch = AdapterSwitch(model)
        self._renderer = renderer
        self._token_budget = token_budget

    @classmethod
    def of(cls, job: Job) -> "TableScorer":
        handle = ModelHandle.of(job)
        return cls(load_model(handle), Renderer(load_tokenizer(handle)), job.compute.token_budget)

    def scores(self, game: Game, reply: str, adapter: Path | None = None) -> np.ndarray:
        """[observations, actions] summed log-probabilities."""
        model, menus = self._switch.load(adapter), table_menus(self._renderer, game, reply)
        with torch.no_grad():
            scores = torch.stack(score_candidates(model, *menus, token_budget=self._token_budget))
        if not scores.isfinite().all():
            raise UserError(
                "the model's scores are not finite; if its dtype is float16, try bfloat16 or float32"
            )
        return scores.cpu().double().numpy()


def softmax_policy(scores: np.ndarray, temperature: float) -> np.ndarray:
    if temperature == 0:
        return np.eye(scores.shape[1])[scores.argmax(axis=1)]
    return torch.from_numpy(scores / temperature).softmax(dim=1).numpy()

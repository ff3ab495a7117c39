"""Trains the encoder together with a fitted head, on the same objective. It goes on from its last save."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fullgroup.errors import UserError
from fullgroup.models.encoders.encoder import embed_tokens, like_lengths
from fullgroup.models.encoders.spec import EncoderSpec
from fullgroup.models.encoders.tokens import TextTokenizer
from fullgroup.models.encoders.torch_encoder import TorchEncoder
from fullgroup.models.hub.handle import ModelHandle
from fullgroup.progress import progress_bar
from fullgroup.randomness import derive_rng, derive_seed
from fullgroup.store.atomic import atomic
from fullgroup.store.records import Row
from fullgroup.store.workspace import Workspace
from fullgroup.training.checkpoints import DevScores
from fullgroup.training.heads.problem import Problem
from fullgroup.training.heads.search import Fitted
from fullgroup.training.trackers import Send

_BATCH, _BATCHES_SORTED, _TOKENS_AT_ONCE = 16, 32, 4096
_HEAD_RATE, _RATE_BY_WIDTH, _WARM_UP = 1e-2, 1e-4 * 384, 0.05


@dataclass
class Progress:
    step: int = 0
    scores: DevScores = field(default_factory=dict)
    """After each epoch."""
    log: list[Row] = field(default_factory=list)
    best: list[Tensor] = field(default_factory=list)
    """The head's weights and the encoder's, after the best epoch."""


class Tuning:
    def __init__(
        self, problem: Problem, fitted: Fitted, model: ModelHandle, spec: EncoderSpec, workspace: Workspace
    ) -> None:
        self._problem, self._frozen, self._workspace = problem, fitted, workspace
        self._before = max(fitted.scores)  # records number its updates on from the search's
        with model.reading():
            self._tokenizer, self._encoder = (
                TextTokenizer(model.folder, spec),
                TorchEncoder(model.folder, spec, "float32"),
            )
        body = self._encoder.body
        body.get_input_embeddings().requires_grad_(False)
        if workspace.compute.gradient_checkpointing:
            body.gradient_checkpointing_enable({"use_reentrant": False})
        self._weights = fitted.weights.to(body.device, copy=True).requires_grad_()
        self._bonus = torch.tensor([fitted.entropy_bonus], device=body.device)
        self._trained = [self._weights, *(one for one in body.parameters() if one.requires_grad)]
        rate = problem.arm.tune_learning_rate or min(_RATE_BY_WIDTH / (len(fitted.weights) - 1), 1e-3)
        self._rates = _HEAD_RATE, rate
        groups = [{"params": self._trained[:1]}, {"params": self._trained[1:]}]
        self._optimizer = torch.optim.Adam(groups, fused=True)
        self._saved = workspace.state / "tuning.pt"

    @property
    def weights(self) -> Tensor:
        return self._weights.detach().cpu()

    def run(self, train: Sequence[str], dev: Sequence[str], send: Send = lambda rows: None) -> Fitted:
        """The head that dev keeps. It leaves the encoder as it was after the best epoch."""
        tokens, clock = [own.ids for own in self._tokenizer(train)], self._workspace.clock
        each, progress = math.ceil(len(train) / _BATCH), self._resumed()
        steps = each * self._problem.arm.tune_epochs
        batches: list[np.ndarray] = []
        send(progress.log)
        with progress_bar("tuning the encoder", steps, "update", progress.step) as bar:
            while progress.step < steps:
                epoch, at = divmod(progress.step, each)
                if not (at and batches):
                    batches = _batches(tokens, derive_rng("tuning", self._problem.seed, epoch))
                progress.log.append(self._update(tokens, batches[at], progress.step, steps))
                send(progress.log[-1:])
                progress.step += 1
                if at + 1 == each:
                    self._check(progress, dev)
                bar.update()
                if clock.due():
                    self._save(progress)
                    self._workspace.note_saved(progress.step, steps, "step")
                    clock.saved()
        self._put(progress.best)
        return self._kept(progress)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        self._encoder.model.eval()
        return embed_tokens(self._encoder, [own.ids for own in self._tokenizer(texts)])

    def save_encoder(self, folder: Path) -> None:
        self._encoder.model.save_pretrained(folder)

    def _kept(self, progress: Progress) -> Fitted:
        """A tie keeps the frozen head."""
        frozen = self._frozen
        tuned = {
            self._before + step: (score, -math.inf, tie) for step, (score, tie) in progress.scores.items()
        }
        both = replace(frozen, scores=frozen.scores | tuned, log=frozen.log + progress.log)
        step = max(both.scores, key=both.scores.__getitem__)
        return replace(both, weights=self.weights, step=step) if step in tuned else both

    def _update(self, tokens: Sequence[list[int]], rows: np.ndarray, step: int, steps: int) -> Row:
        problem, logged = self._problem, Counter[str]()
        self._encoder.model.train()
        torch.manual_seed(derive_seed("dropout", problem.seed, step))
        rng = derive_rng("tuning draws", problem.seed, step)
        for part in (rows[at] for at in like_lengths([tokens[row] for row in rows], _TOKENS_AT_ONCE)):
            features = problem.features(self._encoder([tokens[row] for row in part]))
            loss, metrics = problem.loss(
                problem.logits(features, self._weights), part, self._bonus, rng, True
            )
            (loss.sum() * len(part) / _BATCH / problem.unit).backward()
            logged.update({name: value.item() * len(part) / len(rows) for name, value in metrics.items()})
        norm = torch.nn.utils.clip_grad_norm_(self._trained, 1.0, foreach=True).item()
        if not math.isfinite(norm):
            raise UserError(
                f"the gradient is {norm} at update {step + 1} of tuning; lower tune_learning_rate"
            )
        share = min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = share * rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return {
            **logged,
            "step": self._before + step + 1,
            "learning_rate": share * self._rates[1],
            "grad_norm": norm,
        }

    def _check(self, progress: Progress, dev: Sequence[str]) -> None:
        features = self._problem.features(torch.from_numpy(self.embed(dev)))
        (score,) = self._problem.dev_scores(features, self.weights)
        if all(score > other for other in progress.scores.values()):
            progress.best = self._copies()
        progress.scores[progress.step] = score

    def _copies(self) -> list[Tensor]:
        return [one.detach().to("cpu", copy=True) for one in self._trained]

    @torch.no_grad()
    def _put(self, values: list[Tensor]) -> None:
        for own, value in zip(self._trained, values, strict=True):
            own.copy_(value)

    def _save(self, progress: Progress) -> None:
        with atomic(self._saved) as temporary:
            torch.save([vars(progress), self._copies(), self._optimizer.state_dict()], temporary)

    def _resumed(self) -> Progress:
        if not self._saved.exists():
            return Progress()
        saved: Any = torch.load(self._saved, map_location="cpu")
        self._put(saved[1])
        self._optimizer.load_state_dict(saved[2])
        return Progress(**saved[0])


def _batches(tokens: Sequence[list[int]], rng: np.random.Generator) -> list[np.ndarray]:
    """An epoch's rows in batches of like length, which need little padding."""
    order, pool = rng.permutation(len(tokens)).tolist(), _BATCH * _BATCHES_SORTED
    pools = (order[first : first + pool] for first in range(0, len(order), pool))
    rows = np.concatenate([sorted(own, key=lambda row: len(tokens[row])) for own in pools])
    batches = np.split(rows, range(_BATCH, len(rows), _BATCH))
    return [batches[at] for at in rng.permutation(len(batches))]

"""What the search and the tuning share: the head's form, its loss on a batch, and its score on dev."""

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.training import MenuTraining
from fullgroup.randomness import derive_rng, derive_seed
from fullgroup.training.heads.losses import LOSSES, NEVER, Batch
from fullgroup.training.heads.menus import HeadMenus, Worth
from fullgroup.training.heads.own_loss import BatchLoss
from fullgroup.training.own_objective import OwnLoss, load_objective
from fullgroup.training.scored_menu import entropy

_CONSTANT = 0.3
"""A last feature, whose weight is the bias. Under Adam, that then learns at 0.3 times the rate."""
_CELLS_AT_ONCE = 2**20


class Problem:
    """A head's weights are [size + 1, heads, columns]: a column for each entry, or each member of a set."""

    def __init__(
        self, menus: HeadMenus, vectors: np.ndarray, arm: MenuTraining, seed: int, counts_calls: bool = False
    ) -> None:
        """`vectors` are the training prompts' embeddings."""
        self._counts_calls, self._read = counts_calls, np.zeros(0, bool)
        self.arm, self.seed, self.entries = arm, seed, menus.entries()
        members = menus.members(self.entries)
        self._members = None if members is None else torch.from_numpy(members)
        self.columns = len(self.entries if members is None else members)
        self.rewards = Worth.of(menus.train, "rewards", self.entries)
        self.objective = load_objective(arm.objective, arm.objective_settings)
        self._own = BatchLoss(own) if isinstance(own := self.objective.function, OwnLoss) else None
        torch.manual_seed(derive_seed("objective", seed))  # a user's may draw from it
        self.unit = 1.0 if self.objective.scale_free else self.rewards.typical_span()
        """Of the loss, and so of the entropy bonus."""
        self._luck = derive_rng("target", seed).random(len(vectors), np.float32)
        self._centre, self._scale = _standardiser(torch.from_numpy(vectors))
        self._dev = _Dev(menus, self.entries)

    def features(self, vectors: Tensor) -> Tensor:
        standard = (vectors - self._centre.to(vectors.device)) / self._scale.to(vectors.device)
        return torch.nn.functional.pad(standard, (0, 1), value=_CONSTANT)

    def logits(self, features: Tensor, weights: Tensor) -> Tensor:
        """[prompts, heads, entries]"""
        found = (features @ weights.flatten(1)).unflatten(1, weights.shape[1:])
        return found if self._members is None else found @ self._members.to(found.device)

    def folded(self, weights: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """One head's weight and bias for each entry, on embeddings as the encoder gives them."""
        by_entry = (weights[:, 0] if self._members is None else weights[:, 0] @ self._members).double()
        weight = by_entry[:-1].T / self._scale
        bias = _CONSTANT * by_entry[-1] - weight @ self._centre.double()
        return weight.float().numpy(), bias.float().numpy()

    def unfolded(self, weight: np.ndarray, bias: np.ndarray) -> Tensor:
        """The weights of one head that `folded` takes to these."""
        own = torch.from_numpy(weight).double()
        constant = (torch.from_numpy(bias) + own @ self._centre.double()) / _CONSTANT
        found = torch.cat([(own * self._scale).T, constant[None]])
        if self._members is not None:
            found = found @ torch.linalg.pinv(self._members.double())
        return found.float()[:, None]

    def chosen(self, weights: Tensor, vectors: np.ndarray, worth: Worth, rows: np.ndarray) -> np.ndarray:
        """The entry that one head takes for each of these rows of `worth`."""
        (weight, bias), found = self.folded(weights), []
        for part in (slice(first, first + 1024) for first in range(0, len(rows), 1024)):
            is_absent = np.isnan(worth[rows[part]])
            found.append(np.where(is_absent, -np.inf, vectors[part] @ weight.T + bias).argmax(1))
        return np.concatenate(found)

    def loss(
        self, logits: Tensor, rows: np.ndarray, bonus: Tensor, rng: np.random.Generator, measure: bool
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Each head's mean loss on these training rows; and if asked, what is logged of them."""
        worth = torch.from_numpy(self.rewards[rows])[:, None].to(logits.device)
        offered, luck = ~worth.isnan(), torch.from_numpy(self._luck[rows]).to(logits.device)
        batch = Batch(_log_q(logits, offered), worth.nan_to_num(), offered, luck, rng, {})
        loss = (self._own or LOSSES[self.arm.objective])(batch, self.arm, bonus).mean(0)
        if self._counts_calls and batch.drawn:
            self._note_reads(rows, batch.drawn[0].numpy(), len(bonus))
        if not measure:
            return loss, {}
        if self._read.size:
            batch.metrics["calls"] = torch.tensor(list(map(np.count_nonzero, self._read)))
        log_q = batch.log_q.detach()
        metrics = {"reward": (log_q.exp() * batch.rewards).sum(-1).mean(0), "entropy": entropy(log_q).mean(0)}
        return loss, metrics | batch.metrics | {"loss": loss.detach()}

    def _note_reads(self, rows: np.ndarray, drawn: np.ndarray, heads: int) -> None:
        """Which rewards each head would have had to ask for, if it kept the answers."""
        if not self._read.size:
            self._read = np.zeros((heads, len(self._luck), len(self.entries)), bool)
        self._read[np.arange(heads)[:, None], rows[:, None, None], drawn] = True

    @torch.no_grad()
    def dev_scores(self, features: Tensor, weights: Tensor) -> list[tuple[float, float]]:
        """For each head, what its choices earn on dev, and for a tie the reward that it expects."""
        size = max(1, _CELLS_AT_ONCE // (weights.shape[1] * len(self.entries)))
        parts = (slice(first, first + size) for first in range(0, len(features), size))
        first, *rest = (self._dev.sums(self.logits(features[part], weights), part) for part in parts)
        return self._dev.scores(sum(rest, first))

    def is_perfect(self, score: float) -> bool:
        return score >= self._dev.ceiling - 1e-6


class _Dev:
    """On a log, a choice counts by one over its propensity, and only where its reward is known."""

    def __init__(self, menus: HeadMenus, entries: list[str]) -> None:
        rows = menus.dev
        self._rewards = Worth.of(rows, "rewards", entries)
        self._scores = Worth.of(rows, "scores" if "scores" in rows[0] else "rewards", entries, np.float64)
        self._odds = Worth.of(rows, "propensities", entries) if rows[0].get("propensities") else None
        self._lowest = float(np.nanmin(self._scores.distinct))
        best = np.nanmax(self._scores.distinct, 1)[self._scores.index]
        self.ceiling = np.inf if self._odds else float(best.mean())

    def sums(self, logits: Tensor, part: slice) -> Tensor:
        """[4, heads]: the weighted scores of the choices and their weights, and the same of q's rewards."""
        scores, rewards = (torch.from_numpy(worth[part]) for worth in (self._scores, self._rewards))
        offered = ~rewards.isnan()
        weights = offered.float()
        if self._odds:
            odds = torch.from_numpy(self._odds[part])
            weights = torch.where(odds > 0, 1 / odds, 0)
        q = _offered(logits, offered[:, None]).softmax(-1)
        picks = q.max(-1).indices
        chosen = [own.gather(1, picks) for own in (scores.nan_to_num() * weights, weights)]
        expected = (q @ torch.stack([rewards.nan_to_num() * weights, weights], -1)).unbind(-1)
        return torch.stack([own.double().sum(0) for own in (*chosen, *expected)])

    def scores(self, sums: Tensor) -> list[tuple[float, float]]:
        means = (sums[::2] / sums[1::2]).nan_to_num(self._lowest).T.tolist()
        return [(round(score, 12), expected) for score, expected in means]


def _offered(logits: Tensor, offered: Tensor) -> Tensor:
    return logits if offered.all() else logits.masked_fill(~offered, NEVER)


def _log_q(logits: Tensor, offered: Tensor) -> Tensor:
    return _offered(logits, offered).log_softmax(-1)


def _standardiser(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """The centre, and a scale for each dimension that makes the mean length 1.

    No dimension is stretched more than the median one: tuning would blow a nearly constant one up.
    """
    deviation, centre = torch.std_mean(vectors, 0, correction=0)
    scale = deviation.clamp(min=max(deviation.median().item(), 1e-4 * vectors[0].abs().mean().item(), 1e-12))
    lengths = torch.cat([((part - centre) / scale).norm(dim=1) for part in vectors.split(4096)])
    return centre, scale * lengths.mean().clamp(min=1)

"""The losses of a batch of menus: the passes that the policy needs, and then the objective."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fullgroup.config.objectives import Objective
from fullgroup.config.policies import load_policy
from fullgroup.models.scoring.candidates import score_candidates
from fullgroup.models.scoring.forks import ForkQuery, score_forks
from fullgroup.models.scoring.menu_tree import MenuLogits, MenuTree
from fullgroup.models.scoring.tree import Tokens, group_menus
from fullgroup.randomness import derive_rng
from fullgroup.training.arguments import FGPOConfig
from fullgroup.training.examples import Example
from fullgroup.training.loop import Metrics
from fullgroup.training.menu_loss import followed_entry, stay_on_menu_loss
from fullgroup.training.scored_menu import ScoredMenu, entropy


@dataclass(frozen=True)
class _Visit:
    prompt: Tokens
    candidates: Sequence[Tokens]
    kept: Sequence[int]
    """The candidates that the objective gets."""
    rewards: np.ndarray
    """Of those."""
    followed: int
    """The candidate whose every token is read, for `stay_on_menu`."""
    rng: np.random.Generator


class MenuLosses:
    def __init__(
        self,
        model: Any,
        args: FGPOConfig,
        objective: Objective,
        budget: int,
        step: int,
        steps: int,
        span: float = 1,
    ) -> None:
        """`span` is how far a typical menu's rewards are apart."""
        self._span, self._unit = span, 1 if objective.scale_free else span
        self._model, self._args, self._objective, self._budget = model, args, objective, budget
        self._step, self._progress = step, step / max(steps, 1)
        self._loss = objective.function or resolve_name(str(objective.loss or objective.target))
        self._policy = load_policy(args.policy)
        self._stays = args.stays_on_menu and not objective.needs_scores
        self._reads_all = objective.needs_scores or not self._policy.reads_forks

    def by_pack(self, examples: Sequence[tuple[int, Example]]) -> Iterator[list[tuple[Tensor, Metrics]]]:
        """Menus' losses are independent, so one pack's graph can be freed before the next is built."""
        if self._objective.target:
            yield from self._imitations(examples)
            return
        visits = [self._visit(*numbered) for numbered in examples]
        prompts = [visit.prompt for visit in visits]
        if not (self._policy.reads_forks or self._stays):
            menus = [visit.candidates for visit in visits]
            for group in group_menus(prompts, menus, self._budget):
                found = self._policy.score(
                    self._model, [prompts[i] for i in group], [menus[i] for i in group], self._budget
                )
                yield [
                    self._menu_loss(visits[i], scores, None) for i, scores in zip(group, found, strict=True)
                ]
            return
        queries = list(map(self._query, visits))
        for group in group_menus(prompts, [list(query.stems) for query in queries], self._budget):
            read = score_forks(self._model, [queries[i] for i in group], self._budget)
            yield [
                self._menu_loss(visits[i], logits.scores() if self._reads_all else None, logits)
                for i, logits in zip(group, read, strict=True)
            ]

    def _imitations(self, examples: Sequence[tuple[int, Example]]) -> Iterator[list[tuple[Tensor, Metrics]]]:
        """Only the target is fed, so there is no policy to measure."""
        prompts, targets = [], []
        for index, example in examples:
            # A row keeps one of its equally good entries, whenever it is visited.
            when = 0 if self._args.sft_target == "best" else self._step
            entry = self._loss(
                example.rewards, self._args, derive_rng("target", self._args.seed, when, index)
            )
            prompt, candidates = example.menu()
            prompts.append(prompt)
            targets.append([candidates[entry]])
        for group in group_menus(prompts, targets, self._budget):
            found = score_candidates(
                self._model, [prompts[i] for i in group], [targets[i] for i in group], self._budget
            )
            yield [(-scores[0], {}) for scores in found]

    def _visit(self, index: int, example: Example) -> _Visit:
        identity = (self._args.seed, self._step, index)
        rng, (prompt, candidates) = derive_rng("draws", *identity), example.menu()
        kept = list(range(len(candidates)))
        if self._objective.entries:
            kept = resolve_name(self._objective.entries)(len(candidates), self._args, rng)
        rewards = example.rewards[kept]
        if not self._policy.reads_forks:  # an entry has the same score on any menu
            candidates, kept = [candidates[entry] for entry in kept], list(range(len(kept)))
        followed = followed_entry(rewards, self._objective.knows_best, derive_rng("followed", *identity))
        return _Visit(prompt, candidates, kept, rewards, kept[followed], rng)

    def _query(self, visit: _Visit) -> ForkQuery:
        tree = MenuTree.of(visit.candidates)
        nodes = range(len(tree.children)) if self._reads_all else tree.paths[visit.followed]
        return ForkQuery(visit.prompt, tree, nodes)

    def _menu_loss(self, visit: _Visit, scores: Any, logits: Any) -> tuple[Tensor, Metrics]:
        """`scores` are there if all nodes were read, and `logits` if any were read one by one."""
        args, sizes = self._args, [len(visit.candidates[entry]) for entry in visit.kept]
        if self._policy.reads_forks:
            log_q = self._policy.log_q(logits, visit.candidates, args.temperature)[visit.kept].log_softmax(-1)
        else:
            log_q = self._policy.log_q(scores, visit.candidates, args.temperature)
        metrics = _metrics(log_q, visit, scores, logits)
        menu = ScoredMenu(scores, log_q.new_tensor(sizes), log_q, visit.rewards, visit.rng, metrics)
        loss = self._loss(menu, args)
        if self._stays:
            known = dict(zip(visit.kept, visit.rewards / self._span, strict=True))
            known = known if self._objective.knows_best else {}
            loss = loss + self._unit * stay_on_menu_loss(logits, visit.followed, known, args, self._progress)
        return loss, {
            name: torch.as_tensor(value, dtype=torch.float64).item() for name, value in metrics.items()
        }


@torch.no_grad()
def _metrics(log_q: Tensor, visit: _Visit, scores: Tensor | None, logits: MenuLogits) -> Metrics:
    rewards = log_q.new_tensor(visit.rewards)
    distinct = list({tuple(tokens): index for index, tokens in enumerate(visit.candidates)}.values())
    log_mass = logits.log_mass(visit.followed) if scores is None else scores[distinct].logsumexp(0)
    return {
        "reward": (log_q.exp() @ rewards).item(),
        "top_reward": rewards[log_q.argmax()].item(),
        "entropy": entropy(log_q).item(),
        "menu_mass": log_mass.exp().item(),
        "dead_groups": float(np.ptp(visit.rewards) == 0),
    }

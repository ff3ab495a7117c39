"""Fits `tfidf`: a linear model from word and character n-grams to each entry's worth."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.svm import LinearSVC

from fullgroup.config.limits import MAX_MENU
from fullgroup.policies.tfidf_model import TfidfModel, vectorizers
from fullgroup.store.records import Row
from fullgroup.tasks.baselines import baseline_choice

log = logging.getLogger(__name__)

PENALTIES = (1000, 100, 30, 10, 3, 1, 0.3)
"""Strongest first: it wins a tie, and each solution warm-starts the next."""
_MARGIN_COSTS = (0.3, 3)
_MODELS = [
    *(f"ridge with the penalty {p}" for p in PENALTIES),
    *(f"an SVM with C = {c}" for c in _MARGIN_COSTS),
]
_MOST_FEATURES = 200_000
_ENTRIES_AT_ONCE = 256
_NEVER_BEST = -100
"""A margin below any that is fitted."""

Linear = tuple[np.ndarray, np.ndarray]
"""Weights, and a bias for each of their columns."""


def tfidf_choices(
    train: Sequence[Row], dev: Sequence[Row], test: Sequence[Row], dev_score: Callable[[list[int]], Any]
) -> list[Row]:
    """Rows of `choices` for the test prompts, by the model that dev picks."""
    choices = choices_of(fit_tfidf(train, dev, test, dev_score), train, test)
    return [row | {"probabilities": None} for row in choices]


def fit_tfidf(
    train: Sequence[Row], dev: Sequence[Row], test: Sequence[Row], dev_score: Callable[[list[int]], Any]
) -> TfidfModel:
    """The model that dev picks.

    Every row has `prompt` and `candidates`. Those of `train` have `rewards`, with None where one is unknown.
    """
    first = train[0]["prompt"][:1]
    skip = all(isinstance(r["prompt"], list) and r["prompt"][:-1][:1] == first for r in (*train, *dev, *test))
    texts = Counter(text for row in train for text in row["candidates"])
    is_shared = len(texts) <= MAX_MENU and sum(texts.values()) >= 3 * len(texts)
    entries = sorted(texts) if is_shared else None
    model = TfidfModel(vectorizers(max_features=_MOST_FEATURES), entries, first[0] if skip else None)
    known = [*(model.text(row["prompt"]) for row in train), *(() if is_shared else texts)]
    ngrams = sparse.hstack([one.fit_transform(known) for one in model.vectorizers], "csr")[: len(train)]
    fitted = model.features(ngrams, _column(train, "candidates"))
    asked = model.features(model.ngrams(_column(dev, "prompt")), menus := _column(dev, "candidates"))
    best = None
    tried = _by_pair(fitted, train) if entries is None else _by_entry(fitted, train, entries)
    for name, (weights, bias) in zip(_MODELS, tried, strict=False):
        worth = (own := replace(model, weights=weights, bias=bias)).worth(asked, menus)
        score = dev_score([int(row.argmax()) for row in worth])
        if best is None or score > best[0]:
            best = score, name, replace(own, scale=_usual_lead(worth) / 2)
    assert best is not None
    log.info("tfidf: %s does best on dev", best[1])
    return best[2]


def choices_of(model: TfidfModel, train: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    seen, prompts = {model.text(row["prompt"]) for row in train}, _column(rows, "prompt")
    ngrams, menus = model.ngrams(prompts), _column(rows, "candidates")
    found = zip(rows, model.log_q(ngrams, menus), np.diff(ngrams.indptr).tolist(), strict=True)
    return [
        baseline_choice(row, "tfidf", int(log_q.argmax()))
        | {"operations": 2.0 * size * len(log_q), "seen": model.text(row["prompt"]) in seen}
        | {"probabilities": np.exp(log_q).tolist()}
        for row, log_q, size in found
    ]


def _column(rows: Sequence[Row], name: str) -> list[Any]:
    return [row[name] for row in rows]


def _usual_lead(worth: Sequence[np.ndarray]) -> float:
    """Of the best entry over the next."""
    leads = [lead for row in worth if len(row) > 1 and (lead := np.ptp(np.sort(row)[-2:])) > 0]
    return float(np.median(leads)) if leads else 1.0


def _by_entry(fitted: Any, train: Sequence[Row], texts: list[str]) -> Iterator[Linear]:
    """Weights of its own for each candidate. One that training never saw counts as average."""
    place = {text: column for column, text in enumerate(texts)}
    rewards = np.full((len(train), len(texts) + 1), np.nan, np.float32)
    for own, row in zip(rewards, train, strict=True):
        own[[place[text] for text in row["candidates"]]] = np.array(row["rewards"], float)
    overall, starts = float(np.nanmean(rewards)), range(0, rewards.shape[1], _ENTRIES_AT_ONCE)
    blocks = [_ridge(fitted, rewards[:, start : start + _ENTRIES_AT_ONCE], overall) for start in starts]
    for parts in zip(*blocks, strict=True):
        yield np.hstack([weights for weights, _ in parts]), np.hstack([bias for _, bias in parts])
    # A log does not know a row's best reward, so there it is the best of all.
    top = np.nanmax(rewards)
    tops = np.array([top if None in row["rewards"] else max(row["rewards"]) for row in train], np.float32)
    for cost in _MARGIN_COSTS:
        yield _svm(fitted, rewards, tops, cost)


def _svm(features: Any, rewards: np.ndarray, tops: np.ndarray, cost: float) -> Linear:
    """Whether an entry is its row's best. For labels, that beats regression."""
    weights = np.zeros((features.shape[1], rewards.shape[1]), np.float32)
    bias = np.full(rewards.shape[1], _NEVER_BEST, np.float32)
    for entry, own in enumerate(rewards.T):
        known = ~np.isnan(own)
        if not (is_best := own[known] == tops[known]).any():
            continue
        if is_best.all():
            bias[entry] = 1
            continue
        model = LinearSVC(C=cost, tol=0.1, dual=True, random_state=0)
        model.fit(features if known.all() else features[known], is_best)
        weights[:, entry], bias[entry] = model.coef_[0], model.intercept_[0]
    return weights, bias


def _by_pair(fitted: Any, train: Sequence[Row]) -> Iterator[Linear]:
    """For menus that share few texts."""
    rewards = np.array([reward for row in train for reward in row["rewards"]], np.float32)[:, None]
    return _ridge(fitted, rewards, float(np.nanmean(rewards)))


def _ridge(features: Any, rewards: np.ndarray, overall: float) -> Iterator[Linear]:
    """The model at each penalty. Each column is fitted on the rows in which it is known.

    scikit-learn's `Ridge` has one set of rows for all columns, so the dual problem is solved here.
    """
    known, transposed = ~np.isnan(rewards), features.T.tocsr()
    means = (np.nansum(rewards, axis=0) + overall) / (known.sum(axis=0) + 1)
    wanted = np.where(known, rewards - means, 0).astype(np.float32).ravel()
    dual = np.zeros_like(wanted)
    for penalty in PENALTIES:

        def apply(flat: np.ndarray, penalty: float = penalty) -> np.ndarray:
            return (known * (features @ (transposed @ flat.reshape(known.shape)))).ravel() + penalty * flat

        system = LinearOperator((len(dual), len(dual)), apply, dtype=np.float32)
        dual, _ = cg(system, wanted, dual, rtol=1e-2, maxiter=100)
        yield transposed @ dual.reshape(known.shape), means

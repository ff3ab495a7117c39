"""Fits `tfidf`: a linear model from word and character n-grams to each entry's worth."""

import logging
import random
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

_RIDGE, _SVM = "ridge with the penalty", "an SVM with C ="
_SETTINGS = [*((_RIDGE, penalty) for penalty in (1000, 100, 30, 10, 3, 1, 0.3)), (_SVM, 0.3), (_SVM, 3)]
"""The strongest penalty first: it wins a tie, and each solution warm-starts the next."""
_MOST_SEARCHED = 20_000
"""Training rows. A search on all of them would grow faster than the rows."""
_MOST_FEATURES = 200_000
_ENTRIES_AT_ONCE = 256
_NEVER_BEST = -100
"""A margin below any that is fitted."""

Setting = tuple[str, float]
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
    asked = model.features(model.ngrams(_column(dev, "prompt")), menus := _column(dev, "candidates"))

    def search(places: Sequence[int], settings: Sequence[Setting]) -> tuple[Setting, TfidfModel]:
        rows, best = [train[at] for at in places], None
        fitted = model.features(ngrams[places], _column(rows, "candidates"))
        tried = _by_entry(fitted, rows, entries, settings) if entries else _by_pair(fitted, rows, settings)
        for setting, (weights, bias) in zip(settings, tried, strict=False):
            worth = (own := replace(model, weights=weights, bias=bias)).worth(asked, menus)
            score = dev_score([int(row.argmax()) for row in worth])
            if best is None or score > best[0]:
                best = score, setting, replace(own, scale=_usual_lead(worth) / 2)
        assert best is not None
        return best[1:]

    places = list(range(len(train)))
    searched = sorted(random.Random(0).sample(places, min(len(places), _MOST_SEARCHED)))
    setting, best = search(searched, _SETTINGS)
    log.info("tfidf: %s %s does best on dev", *setting)
    return best if searched == places else search(places, [setting])[1]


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


def _by_entry(
    fitted: Any, train: Sequence[Row], texts: list[str], settings: Sequence[Setting]
) -> Iterator[Linear]:
    """Weights of its own for each candidate. One that training never saw counts as average."""
    place = {text: column for column, text in enumerate(texts)}
    rewards = np.full((len(train), len(texts) + 1), np.nan, np.float32)
    for own, row in zip(rewards, train, strict=True):
        own[[place[text] for text in row["candidates"]]] = np.array(row["rewards"], float)
    overall, starts = float(np.nanmean(rewards)), range(0, rewards.shape[1], _ENTRIES_AT_ONCE)
    blocks = [_ridge(fitted, rewards[:, at : at + _ENTRIES_AT_ONCE], overall, settings) for at in starts]
    for parts in zip(*blocks, strict=True):
        yield np.hstack([weights for weights, _ in parts]), np.hstack([bias for _, bias in parts])
    # A log does not know a row's best reward, so there it is the best of all.
    top = np.nanmax(rewards)
    tops = np.array([top if None in row["rewards"] else max(row["rewards"]) for row in train], np.float32)
    # LinearSVC would convert the features anew for each entry.
    yield from (_svm(fitted.astype(float), rewards, tops, cost) for kind, cost in settings if kind == _SVM)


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


def _by_pair(fitted: Any, train: Sequence[Row], settings: Sequence[Setting]) -> Iterator[Linear]:
    """For menus that share few texts."""
    rewards = np.array([reward for row in train for reward in row["rewards"]], np.float32)[:, None]
    return _ridge(fitted, rewards, float(np.nanmean(rewards)), settings)


def _ridge(
    features: Any, rewards: np.ndarray, overall: float, settings: Sequence[Setting]
) -> Iterator[Linear]:
    """The model at each penalty. Each column is fitted on the rows in which it is known.

    scikit-learn's `Ridge` has one set of rows for all columns, so the dual problem is solved here.
    """
    known, transposed = ~np.isnan(rewards), features.T.tocsr()
    means = (np.nansum(rewards, axis=0) + overall) / (known.sum(axis=0) + 1)
    wanted = np.where(known, rewards - means, 0).astype(np.float32).ravel()
    dual = np.zeros_like(wanted)
    for penalty in (penalty for kind, penalty in settings if kind == _RIDGE):

        def apply(flat: np.ndarray, penalty: float = penalty) -> np.ndarray:
            return (known * (features @ (transposed @ flat.reshape(known.shape)))).ravel() + penalty * flat

        system = LinearOperator((len(dual), len(dual)), apply, dtype=np.float32)
        dual, _ = cg(system, wanted, dual, rtol=1e-2, maxiter=100)
        yield transposed @ dual.reshape(known.shape), means

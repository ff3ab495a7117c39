"""The `tfidf` baseline: a linear model from word and character n-grams to each entry's worth."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from fullgroup.config.limits import MAX_MENU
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


def tfidf_choices(
    train: Sequence[Row], dev: Sequence[Row], test: Sequence[Row], dev_score: Callable[[list[int]], Any]
) -> list[Row]:
    """Rows of `choices` for the test prompts, by the model that dev picks.

    Every row has `prompt` and `candidates`. Those of `train` have `rewards`, with None where one is unknown.
    """
    held = [*dev, *test]
    # A system message that all prompts have would only dilute their own words.
    first = train[0]["prompt"][:1]
    skip = all(isinstance(row["prompt"], list) and row["prompt"][:-1][:1] == first for row in (*train, *held))
    known, unknown = ([_text(row["prompt"][skip:]) for row in rows] for rows in (train, held))
    texts = Counter(text for row in train for text in row["candidates"])
    is_shared = len(texts) <= MAX_MENU and sum(texts.values()) >= 3 * len(texts)
    features = _features()
    fitted = features.fit_transform([*known, *(() if is_shared else texts)])[: len(known)].tocsr()
    asked = features.transform(unknown).tocsr()
    if is_shared:
        predictions = _by_entry(fitted, asked, train, held, sorted(texts))
    else:
        predictions = _by_pair(_pairs(features, fitted, train), _pairs(features, asked, held), train, held)
    picks = [[int(np.argmax(scores)) for scores in predicted] for predicted in predictions]
    scores = [dev_score(own[: len(dev)]) for own in picks]
    best = scores.index(max(scores))
    log.info("tfidf: %s does best on dev", _MODELS[best])
    seen, sizes = set(known), np.diff(asked.indptr)[len(dev) :].tolist()
    return [
        baseline_choice(row, "tfidf", pick)
        | {"operations": 2.0 * size * len(row["candidates"]), "seen": text in seen}
        for row, pick, size, text in zip(
            test, picks[best][len(dev) :], sizes, unknown[len(dev) :], strict=True
        )
    ]


def _text(prompt: str | list[Row]) -> str:
    if isinstance(prompt, str):
        return prompt
    return "\n".join(str(message.get("content") or message.get("tool_calls") or "") for message in prompt)


def _features() -> Any:
    shared = {"sublinear_tf": True, "max_features": _MOST_FEATURES, "dtype": np.float32}
    return make_union(
        TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )


def _by_entry(
    fitted: Any, asked: Any, train: Sequence[Row], held: Sequence[Row], texts: list[str]
) -> Iterator[list[np.ndarray]]:
    """Weights of its own for each candidate. One that training never saw counts as average."""
    place = {text: column for column, text in enumerate(texts)}
    rewards = np.full((len(train), len(texts) + 1), np.nan, np.float32)
    for own, row in zip(rewards, train, strict=True):
        own[[place[text] for text in row["candidates"]]] = np.array(row["rewards"], float)
    blocks = [
        list(_ridge(fitted, rewards[:, start : start + _ENTRIES_AT_ONCE], asked, float(np.nanmean(rewards))))
        for start in range(0, rewards.shape[1], _ENTRIES_AT_ONCE)
    ]
    menus = [np.array([place.get(text, -1) for text in row["candidates"]], np.int16) for row in held]
    # A log does not know a row's best reward, so there it is the best of all.
    top = np.nanmax(rewards)
    tops = np.array([top if None in row["rewards"] else max(row["rewards"]) for row in train], np.float32)
    for predicted in chain(
        map(np.hstack, zip(*blocks, strict=True)), _svm_margins(fitted, rewards, tops, asked)
    ):
        yield [scores[menu] for scores, menu in zip(predicted, menus, strict=True)]


def _svm_margins(features: Any, rewards: np.ndarray, tops: np.ndarray, asked: Any) -> np.ndarray:
    """[costs, asked, entries]: whether an entry is its row's best. For labels, that beats regression."""
    margins = np.full((len(_MARGIN_COSTS), asked.shape[0], rewards.shape[1]), -np.inf, np.float32)
    for entry, own in enumerate(rewards.T):
        known = ~np.isnan(own)
        is_best = own[known] == tops[known]
        if not is_best.any():
            continue
        if is_best.all():
            margins[:, :, entry] = 1
            continue
        rows = features[known]
        for at_cost, cost in zip(margins, _MARGIN_COSTS, strict=True):
            model = LinearSVC(C=cost, tol=0.1, dual=True, random_state=0)
            at_cost[:, entry] = model.fit(rows, is_best).decision_function(asked)
    return margins


def _pairs(features: Any, prompts: Any, rows: Sequence[Row]) -> Any:
    """For menus that share few texts: a candidate's n-grams, those that its prompt has too, and their sum."""
    own = features.transform([text for row in rows for text in row["candidates"]])
    common = own.multiply(prompts[np.repeat(np.arange(len(rows)), [len(row["candidates"]) for row in rows])])
    return sparse.hstack([own, common, sparse.csr_matrix(common.sum(axis=1))], format="csr")


def _by_pair(
    fitted: Any, asked: Any, train: Sequence[Row], held: Sequence[Row]
) -> Iterator[list[np.ndarray]]:
    rewards = np.array([reward for row in train for reward in row["rewards"]], np.float32)[:, None]
    ends = np.cumsum([len(row["candidates"]) for row in held])[:-1]
    for predicted in _ridge(fitted, rewards, asked, float(np.nanmean(rewards))):
        yield np.split(predicted[:, 0], ends)


def _ridge(features: Any, rewards: np.ndarray, asked: Any, overall: float) -> Iterator[np.ndarray]:
    """Predictions for `asked` at each penalty. Each column is fitted on the rows in which it is known.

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
        yield asked @ (transposed @ dual.reshape(known.shape)) + means

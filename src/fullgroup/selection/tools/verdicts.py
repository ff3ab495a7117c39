"""A tool's verdict: the option that its findings point to, with no language model."""

import re

from fullgroup.selection.questions import Question
from fullgroup.selection.tools.base import Finding
from fullgroup.selection.wording import is_negated
from fullgroup.store.records import Row


def verdict_row(tool: str, question: Question, findings: list[Finding]) -> Row:
    is_free = question.shape == "free"
    picked = None if is_free else pick_option(question.shape, question.text, question.options, findings)
    about = {"tool": tool, "family": question.family, "options": len(question.options)}
    return question.key | about | {"correct": None if picked is None else picked == question.answer}


def pick_option(shape: str, text: str, options: list[str], findings: list[Finding]) -> int | None:
    """None where the findings do not bear on the options, where the best tie, and for an odd one out."""
    labels = sorted({name for finding in findings for name in finding.support}, key=len, reverse=True)
    # A label may itself hold a negation, as "not a promoter" does.
    if is_negated(re.sub("|".join(rf"\b{re.escape(name)}\b" for name in labels), "", text)):
        return None
    scores = _score_labels(options, findings) if shape == "label" else _score_sequences(text, findings)
    best = [index for index, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _score_labels(options: list[str], findings: list[Finding]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for finding in findings:
        for name, support in finding.support.items():
            same = [i for i, option in enumerate(options) if option.casefold() == name.casefold()]
            for index in same or [i for i, option in enumerate(options) if _mentions(option, name)]:
                scores[index] = max(support, scores.get(index, support))
    return scores


def _score_sequences(text: str, findings: list[Finding]) -> dict[int, float]:
    asked = sorted({name for finding in findings for name in finding.support if _mentions(text, name)})
    if not asked:
        return {}
    name = max(asked, key=len)
    return {i: finding.support[name] for i, finding in enumerate(findings) if name in finding.support}


def _mentions(text: str, name: str) -> bool:
    """As whole words, and not negated: `non-promoter` and `not a promoter` do not mention `promoter`."""
    pattern = rf"(?<![\w-])(?<!\bno )(?<!\bnot )(?<!\bnot a )(?<!\bnot an ){re.escape(name)}(?!\w)"
    return re.search(pattern, text, re.IGNORECASE) is not None

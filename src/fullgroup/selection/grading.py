"""How right a free-text answer is, from 0 to 1."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real

import numpy as np

from fullgroup.config.reasoners import GRADERS, Grading
from fullgroup.errors import UserError
from fullgroup.parts import load_part
from fullgroup.store.plugins import load_object


def load_grader(grading: Grading, decimal: str | None = None) -> Callable[[str, Sequence[str]], float]:
    """It gives a reply's best grade against any of the accepted answers."""
    name = grading.grader
    options = {"decimal": decimal} | (grading.pick("tolerance") if name == "numeric" else {})
    grader = partial(load_part("grader", name), **options) if name in GRADERS else load_object(name)

    def checked(reply: str, answer: str) -> float:
        try:
            grade = grader(reply, answer)
        except Exception as error:
            raise UserError(f"the grader {name} failed on the reply {reply!r:.80}: {error!r}") from error
        if not isinstance(grade, Real | np.bool_) or not 0 <= float(grade) <= 1:
            raise UserError(f"the grader {name} gave {grade!r:.60} for {reply!r:.80}; it must give 0 to 1")
        return float(grade)

    return lambda reply, answers: max(checked(reply, answer) for answer in answers)

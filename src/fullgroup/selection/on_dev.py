"""What the dev questions set for a selector that has no embedding."""

from collections.abc import Iterable
from dataclasses import replace

from fullgroup.policies.calibration import with_dev
from fullgroup.policies.familiarity import Familiarity
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.selection.questions import Question
from fullgroup.selection.selector_prompts import SelectorPrompt


def on_dev(
    saved: PolicyFile, prompt: SelectorPrompt, questions: Iterable[Question], score: float
) -> tuple[PolicyFile, Familiarity]:
    """Questions count as they are given to `Policy`, before a user's own template words them."""
    listed, worded = list(questions), replace(prompt, template=None).messages
    train = [question for question in listed if question.split == "train"]
    familiarity = Familiarity.fit(map(worded, train), [(one.suite, one.family) for one in train])
    found = [familiarity.of(worded(question)) for question in listed if question.split == "dev"]
    return with_dev(saved, score, None, None, found), familiarity

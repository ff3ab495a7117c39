"""What a task's dev prompts set for a policy that has no embedding."""

from collections.abc import Sequence

from fullgroup.policies.calibration import logs, with_dev
from fullgroup.policies.familiarity import Familiarity
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.choices import menu_probabilities
from fullgroup.store.records import Row
from fullgroup.tasks.logged import Values


def on_dev(
    saved: PolicyFile, train: Sequence[Row], dev: Sequence[Row], choices: Sequence[Row]
) -> tuple[PolicyFile, Familiarity]:
    """From menus with their rewards, and the policy's `choices` on dev. Generated ones calibrate nothing."""
    familiarity = Familiarity.fit([row["prompt"] for row in train], list(map(_best_entry, train)))
    by_id = {choice["question_id"]: choice for choice in choices}
    log_q = None
    if all(choice.get("probabilities") for choice in choices):
        log_q = [logs(menu_probabilities(by_id[row["question_id"]], len(row["candidates"]))) for row in dev]
    score = Values(dev).of((choice["question_id"], choice["subset"]) for choice in choices)
    found = [familiarity.of(row["prompt"]) for row in dev]
    return with_dev(saved, score, log_q, [row["rewards"] for row in dev], found), familiarity


def _best_entry(row: Row) -> str:
    rewards = row["rewards"]
    return row["candidates"][rewards.index(max(reward for reward in rewards if reward is not None))]

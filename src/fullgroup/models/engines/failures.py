"""A reply that was cut off, filtered or malformed is no answer, and a job with many of them stops."""

from collections import Counter
from dataclasses import replace

from fullgroup.config.models import Model
from fullgroup.errors import UserError
from fullgroup.models.engines.base import Failure, Reply
from fullgroup.models.engines.thoughts import after_thinking, has_thought


def with_failure(reply: Reply, model: Model) -> Reply:
    """Marks a reply that used up its tokens on thinking, which an endpoint may do unseen.

    A model that fills its tokens with other words, or with blanks, has replied.
    """
    if reply.failure or reply.tool_calls or not reply.truncated:
        return reply
    thought = model.thinking or model.endpoint or has_thought(reply.text)
    said = after_thinking(reply.text, model.thinking).strip()
    return replace(reply, failure="cut_off") if thought and not said else reply


class FailureCount:
    """Of one model in one job, which will ask for at most `expected` replies.

    `limit` names the config key that gives a reply more tokens.
    """

    def __init__(self, model: Model, expected: int, limit: str = "") -> None:
        self._model, self._expected, self._limit = model, expected, limit
        self._counts: Counter[Failure | None] = Counter()

    def add(self, reply: Reply, times: int = 1) -> None:
        """Raises as soon as the job is bound to fail, so that the rest is not paid for."""
        self._counts[reply.failure] += times
        self._require_few(max(self._expected, self._counts.total()))

    def finish(self) -> None:
        self._require_few(self._counts.total())

    def _require_few(self, replies: int) -> None:
        model, seen = self._model, self._counts.total()
        if (failed := seen - self._counts[None]) <= model.max_failure_rate * replies:
            return
        fixes = [f"raise {self._limit}"] if self._limit else []
        fixes += [] if model.endpoint or model.thinking else ["give the model `thinking: true`"]
        fix = ", or ".join(fixes) or "try the model with `thinking: false`"
        causes = {
            "cut_off": f"cut off by the token limit before any answer ({fix})",
            "filtered": "filtered by the endpoint (change its filter, or the prompts)",
            "malformed_call": "malformed (the endpoint could not parse a tool call, or gave only thinking)",
        }
        found = [f"{count:,} {causes[kind]}" for kind, count in self._counts.most_common() if kind]
        raise UserError(
            f"{failed:,} of {seen:,} replies of {model.source} so far are no answers: {' and '.join(found)}; "
            f"the model's `max_failure_rate` allows {model.max_failure_rate * 100:g}% of a job's replies"
        )

"""`fullgroup.json`, beside an adapter's weights: its policy and its prompts' format. Imports no torch."""

import json
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    Field,
    FiniteFloat,
    JsonValue,
    PositiveFloat,
    ValidationError,
)

from fullgroup.config.policies import DEFAULT_POLICY, PAPERS_POLICY, known_policy
from fullgroup.errors import UserError
from fullgroup.models.prompts.conversation import (
    Message,
    read_candidates,
    read_prompt,
    read_template_arguments,
    read_tools,
)
from fullgroup.models.prompts.templates import reword
from fullgroup.store.atomic import write_text

POLICY_FILE = "fullgroup.json"
RESULTS_FILE = "results.json"
"""In the folder of a task's best policy: how it and the others did."""
_FORMAT = 1
_INSTRUCTING = ("system", "developer")


class PromptFormat(BaseModel):
    """What all the training prompts had in common."""

    chat: bool = False
    """A text is a user's message. If not, the candidates continue it."""
    trim: bool = False
    system: dict[str, JsonValue] | None = None
    """The message that goes before a chat that has none of its kind."""
    tools: list[JsonValue] | None = None
    chat_template_kwargs: dict[str, JsonValue] = {}
    candidates: list[JsonValue] | None = None
    template: str | None = None
    """A user's own, which words each prompt."""
    variables: dict[str, JsonValue] | None = None
    """A selector's template gets these, and the prompt as `question`."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "PromptFormat":
        prompt = read_prompt(row["prompt"])
        first = None if isinstance(prompt, str) or len(prompt) < 2 else prompt[0]
        found = {
            "chat": not isinstance(prompt, str),
            "system": first if first and first["role"] in _INSTRUCTING else None,
            "tools": read_tools(row.get("tools")),
            "chat_template_kwargs": read_template_arguments(row.get("chat_template_kwargs")),
            "candidates": read_candidates(row["candidates"]),
        }
        return cls.model_construct(**found)  # type: ignore[arg-type]

    @classmethod
    def common(
        cls, rows: Iterable[Mapping[str, Any]], before: "PromptFormat | None" = None
    ) -> "PromptFormat | None":
        for own in map(cls.of, rows):
            before = own if before is None else before._shared_with(own)
        return before

    def _shared_with(self, other: "PromptFormat") -> "PromptFormat":
        """A menu in another order is the same menu."""
        if self.candidates and self.candidates != other.candidates:
            is_same = sorted(map(repr, self.candidates)) == sorted(map(repr, other.candidates or ()))
            other.candidates = self.candidates if is_same else None
        return self.model_construct(**{key: value for key, value in self if value == getattr(other, key)})

    def with_arguments(self, thinking: bool, options: Mapping[str, Any] | None = None) -> Self:
        """With the chat template's arguments that a row's own override."""
        arguments = {"enable_thinking": thinking, **(options or {}), **self.chat_template_kwargs}
        return self.model_validate_json(
            json.dumps(dict(self) | {"chat_template_kwargs": arguments}, default=_as_json)
        )

    def prompt(self, given: Any, candidates: Any = None) -> str | list[Message]:
        prompt = self._before_template(given)
        if self.template is None:
            return prompt
        if self.variables is not None:
            return reword(self.template, prompt, self.variables, "question")
        return reword(self.template, prompt, {"candidates": candidates or self.candidates})

    def _before_template(self, given: Any) -> str | list[Message]:
        prompt = read_prompt(given.strip() if self.trim and isinstance(given, str) else given)
        if isinstance(prompt, str):
            if not self.chat:
                return prompt
            prompt = [{"role": "user", "content": prompt}]
        return [self.system, *prompt] if self.system and prompt[0]["role"] not in _INSTRUCTING else prompt


def _as_json(value: Any) -> Any:
    """A tool may be a function, which the chat template describes by its schema."""
    if not callable(value):
        return str(value)
    from transformers.utils import get_json_schema

    return get_json_schema(value)


def check_temperature(temperature: float) -> None:
    if not (isinstance(temperature, Real) and 0 < temperature < math.inf):
        raise UserError(f"temperature must be positive and finite, got {temperature!r}")


class PolicyFile(BaseModel):
    format: int = _FORMAT
    policy: Annotated[str, AfterValidator(known_policy)] = DEFAULT_POLICY
    temperature: PositiveFloat = 1.0
    generates: bool | None = None
    """It was taught to generate its choice. Where a file does not say, the policy's default counts."""
    prompt_format: PromptFormat = Field(
        default=PromptFormat(),
        validation_alias=AliasChoices("prompt_format", "asking"),
        serialization_alias="asking",
    )
    calibration: Annotated[FiniteFloat, Field(gt=0)] | None = None
    """A further temperature, fitted on dev, at which a choice's probability is its chance of being right."""
    abstain_below: FiniteFloat | None = None
    """The least familiarity of a prompt that it answers, if it may abstain."""
    dev_score: float | None = None
    task: dict[str, Any] | None = None
    """The keys by which its task's file was read. `fullgroup evaluate` reads a new one by them."""
    tool_names: list[str] | None = None
    """A selector's, in the order of the numbers in its replies."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            found = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"{part}: " for part in first["loc"])
            raise UserError(f"{path} is damaged, or from a later fullgroup ({where}{first['msg']})") from None
        if found.format > _FORMAT:
            raise UserError(
                f"{path} has format {found.format}, and this fullgroup reads {_FORMAT}; upgrade it"
            )
        return (
            found
            if "policy" in found.model_fields_set
            else found.model_copy(update={"policy": PAPERS_POLICY})
        )

    def write(self, folder: Path) -> None:
        unset = {name for name, value in self if value is None}
        write_text(folder / POLICY_FILE, self.model_dump_json(indent=2, by_alias=True, exclude=unset) + "\n")


def best_results(folder: Path) -> dict[str, Any]:
    return json.loads((folder / RESULTS_FILE).read_bytes())

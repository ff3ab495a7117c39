"""What every section of the config shares."""

from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationInfo, field_validator

from fullgroup.config.unquoted import resolved
from fullgroup.errors import suggest

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_the_key_takes_it(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        value = resolved(value, field.annotation)
        if isinstance(value, bool) and "bool" not in str(field.annotation):
            raise ValueError(f"YAML read this as {str(value).lower()}; give a number, or quote a word")
        return value

    def pick(self, *keys: str) -> dict[str, Any]:
        """These keys as JSON values: the part of a section that one job uses."""
        return self.model_dump(mode="json", include=set(keys))


class KeyProblem(ValueError):
    """A validator's complaint about a key below the section that it validates."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(message)
        self.path = path


def require_known(path: str, what: str, name: str, known: Iterable[str]) -> None:
    names = list(known)
    if name not in names:
        raise KeyProblem(path, f"unknown {what} {name!r}; {suggest(name, names)}")


def _distinct(values: list[T]) -> list[T]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"{value!r} is listed twice")
    return values


Distinct = AfterValidator(_distinct)
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]*$"
IMPORT_PATTERN = r"^[A-Za-z_][\w.]*:[A-Za-z_]\w*$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN, max_length=80)]
ImportPath = Annotated[str, StringConstraints(pattern=IMPORT_PATTERN)]


def without_nulls(raw: Any) -> Any:
    """`name: null` in a later config file removes an entry. What is no mapping is left for its validator."""
    return {name: value for name, value in raw.items() if value is not None} if isinstance(raw, dict) else raw

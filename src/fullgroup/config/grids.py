"""A list of values for an arm's setting makes a grid. Each point is trained, and dev picks one."""

from itertools import product
from math import prod
from typing import Any, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fullgroup.config.base import KeyProblem, Section, require_known
from fullgroup.config.limits import MAX_GRID

SEPARATOR = "+"
"""No arm has it in its name, and every point does: `fgpo+learning_rate~0.001`."""
# Tables tell arms apart by these.
_DEFINING = (
    "model",
    "objective",
    "outcomes",
    "mode",
    "reward",
    "library",
    "turn_order",
    "template",
    "renormalise",
    "start_from",
)


def point_name(arm: str, point: dict[str, Any]) -> str:
    return SEPARATOR.join([arm, *(f"{key}~{value}" for key, value in point.items())])


def _is_single(annotation: Any) -> bool:
    if get_origin(annotation) in (list, dict):
        return False
    is_section = isinstance(annotation, type) and issubclass(annotation, Section)
    return not is_section and all(map(_is_single, get_args(annotation)))


def _allow_lists(schema: dict[str, Any], section: type[BaseModel]) -> None:
    for key, field in section.model_fields.items():
        if _is_single(field.annotation) and key not in _DEFINING:
            one = schema["properties"][key]
            about = {name: one.pop(name) for name in ("default", "description", "title") if name in one}
            schema["properties"][key] = about | {"anyOf": [one, {"type": "array", "items": one}]}


class Gridded(Section):
    model_config = ConfigDict(json_schema_extra=_allow_lists)

    grid: dict[str, list[Any]] = Field({}, exclude_if=lambda given: not given)
    """Values to try, by key. `learning_rate: [0.001, 0.003]` is short for the same under `grid`."""

    @model_validator(mode="before")
    @classmethod
    def _lists_make_the_grid(cls, raw: Any) -> Any:
        """The keys themselves take the first point's values."""
        if not isinstance(raw, dict) or not isinstance(given := raw.get("grid", {}), dict):
            return raw
        single = [key for key, field in cls.model_fields.items() if _is_single(field.annotation)]
        grid = given | {key: raw[key] for key in single if isinstance(raw.get(key), list)}
        for key, values in grid.items():
            require_known("grid", "setting", key, single)
            if key in _DEFINING:
                raise KeyProblem(
                    key, "tables compare arms by this, so give one value, and add an arm for each"
                )
            if not isinstance(values, list) or not values:
                raise KeyProblem(key, "a grid needs a list of one value or more")
        if (size := prod(map(len, grid.values()))) > MAX_GRID:
            raise KeyProblem(
                "", f"the grid has {size:,} points, each a training run; the limit is {MAX_GRID}"
            )
        if not grid:
            return raw
        first: dict[str, Any] = raw | {key: values[0] for key, values in grid.items()} | {"grid": {}}
        checked = {key: cls._checked(first, key, grid[key]) for key in sorted(grid)}
        return raw | {key: values[0] for key, values in checked.items()} | {"grid": checked}

    @classmethod
    def _checked(cls, first: dict[str, Any], key: str, given: list[Any]) -> list[Any]:
        """In ascending order, so that the order in the file decides nothing."""
        values = []
        for value in given:
            values.append(getattr(cls.model_validate(first | {key: value}), key))
            if isinstance(value, list):
                raise KeyProblem(key, "a grid is a list of values, not of lists")
            if values[-1] in values[:-1]:
                raise KeyProblem(key, f"{value!r} is listed twice")
        return sorted(values, key=lambda value: (value is None, value))

    def points(self, name: str) -> dict[str, Self]:
        """By their names; none without a grid."""
        found = {}
        for values in product(*self.grid.values()) if self.grid else ():
            point = dict(zip(self.grid, values, strict=True))
            found[point_name(name, point)] = self.model_copy(update=point | {"grid": {}})
        return found

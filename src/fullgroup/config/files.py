"""YAML files, read strictly: an error names its line, and a repeated key is one."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer, ComposerError
from ruamel.yaml.constructor import ConstructorError, RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent

from fullgroup.config.limits import MAX_ALIASED, MAX_CELL, MAX_NESTING
from fullgroup.errors import UserError


class YamlLiteral(str):
    """An unquoted number, truth value or null as it was typed, so that the id `007` is not 7."""


class _Composer(Composer):
    """Measures each value as it would be with its aliases written out, and refuses those past the limits."""

    def __init__(self, loader: Any = None) -> None:
        super().__init__(loader)
        self._extents: dict[Any, tuple[int, int]] = {}
        """The characters and the levels of each finished node."""
        self._aliased = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        node = super().compose_node(parent, index) if self.depth <= MAX_NESTING else None
        if is_alias := isinstance(event, AliasEvent):
            self._aliased += self._extents.get(node, (0, 0))[0]
        elif node is not None:
            self._extents[node] = self._extent(node)
        size, levels = self._extents.get(node, (0, 0))
        if self.depth + levels > MAX_NESTING:
            cause = f"values are nested deeper than the limit of {MAX_NESTING} levels"
        elif not size:
            cause = "an alias is inside the value that it stands for"
        elif is_alias and size > MAX_CELL:
            cause = f"an alias stands for {size:,} characters, and the limit is {MAX_CELL:,}"
        elif self._aliased > MAX_ALIASED:
            cause = f"the aliases up to here stand for more than the limit of {MAX_ALIASED:,} characters"
        else:
            return node
        raise ComposerError(None, None, cause, event.start_mark)

    def _extent(self, node: Any) -> tuple[int, int]:
        if node.id == "scalar":
            return len(node.value) + 1, 0
        inner = node.value if node.id == "sequence" else chain.from_iterable(node.value)
        sizes, levels = zip((1, 0), *map(self._extents.__getitem__, inner), strict=True)
        return sum(sizes), max(levels) + 1


class _Constructor(RoundTripConstructor):
    def check_mapping_key(self, node: Any, key_node: Any, mapping: Any, key: Any, value: Any) -> bool:
        """ruamel.yaml's own message quotes both values whole, and lacks the first one's line."""
        if key_node.id != "scalar":  # as in an unquoted {{ name }}
            raise ConstructorError(None, None, "expected a name before the colon", key_node.start_mark)
        if key in mapping:
            line = mapping.lc.key(key)[0] + 1
            raise ConstructorError(None, None, f"the key {key!r} is also on line {line}", key_node.start_mark)
        return True


for _tag in ("bool", "int", "float", "null"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: YamlLiteral(node.value))
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def load_yaml(content: str | bytes, path: Path | str) -> list[Any]:
    """The documents that are not empty. A mapping's `lc.line` is where it starts."""
    yaml = YAML()
    yaml.Composer, yaml.Constructor = _Composer, _Constructor
    try:
        return [document for document in yaml.load_all(content) if document != ""]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: {error.problem}") from None
    except YAMLError as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def check_files(paths: Iterable[Path | str]) -> None:
    """Snakemake's loader names no line, and loses the first value of a repeated key."""
    for path in paths:
        load_yaml(Path(path).read_bytes(), path)

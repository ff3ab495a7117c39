"""YAML files, read strictly: an error names its line, and a repeated key is one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import ConstructorError, RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from fullgroup.errors import UserError


class YamlLiteral(str):
    """An unquoted number, truth value or null as it was typed, so that the id `007` is not 7."""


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
    yaml.Constructor = _Constructor
    try:
        return [document for document in yaml.load_all(content) if document != ""]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{path}, line {line}: {error.problem}") from None
    except (YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def check_files(paths: Iterable[Path | str]) -> None:
    """Snakemake's loader names no line, and loses the first value of a repeated key."""
    for path in paths:
        load_yaml(Path(path).read_bytes(), path)

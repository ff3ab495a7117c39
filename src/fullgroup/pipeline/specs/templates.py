"""The text of a prompt's template, which is one of the settings of each job that uses it."""

from functools import lru_cache
from pathlib import Path

from fullgroup.locations import locate
from fullgroup.models.prompts.templates import checked
from fullgroup.readers.text import decode, read_bytes


def template_text(role: str, path: str | None) -> str:
    file = locate(path or f"resources/prompts/{role}.j2")
    return _checked(read_bytes(file), role, file)


@lru_cache(maxsize=16)
def _checked(content: bytes, role: str, file: Path) -> str:
    return checked(decode(content, file), role, file)

"""A file's bytes and text, whatever compressed and encoded it."""

import io
import logging
import re
from pathlib import Path

import chardet
from xopen import xopen

from fullgroup.errors import UserError

log = logging.getLogger(__name__)

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz", ".zst")
REMEDY = "save it as UTF-8, or set `encoding`"
_NOT_WESTERN = re.compile(rb"([\xb0-\xff])(?!\1)[\xb0-\xff]{3}|[a-z][\xb3\xb9\xbf][a-z\xe0-\xff]")
"""Four accented letters in a row, or a sign inside a word: how Windows-1252 shows other alphabets."""


def place(path: Path, line: int) -> str:
    return f"{path}, line {line}"


def format_suffix(path: Path) -> str:
    """`.csv` for `a.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise UserError(f"{path}: there is no such file") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    if data.startswith(b"version https://git-lfs"):
        raise UserError(f"{path}: this is a Git LFS pointer, not the data; run `git lfs pull`")
    try:
        with xopen(io.BytesIO(data), "rb", threads=0) as file:  # given a path, it would go by the name
            return file.read()
    except Exception as error:  # each compression library has errors of its own
        raise UserError(f"{path}: the compressed file is damaged or cut short ({error})") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Text with `\\n` line ends and no byte-order mark."""
    name = encoding or ("utf-8" if _is_utf8(data) else _detect(data, path))
    try:
        text = data.decode(name)
    except UnicodeError as error:
        raise UserError(f"{path}: the file is not in the `encoding` {name} ({error})") from None
    if "\0" in text and not encoding:
        raise UserError(f"{path}: this is not text, since it has NUL characters; {REMEDY}")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).removesuffix("\x1a")
    if encoding or name.startswith("utf"):
        log.info("%s: read as %s", path, name)
    else:
        sample = " ".join([word for word in text.split() if not word.isascii()][:5])
        log.warning("%s: read as %s. If %.100r is garbled, %s", path, name, sample, REMEDY)
    # Files joined with `cat` have a mark at the start of each part.
    return re.sub("(?m)^\ufeff+", "", text) if "\ufeff" in text else text


def _is_utf8(data: bytes) -> bool:
    """Not left to chardet, which takes control characters for binary data. NULs are a sign of UTF-16."""
    return b"\0" not in data and data.decode("utf-8", "ignore").encode() == data


def _detect(data: bytes, path: Path) -> str:
    """No one encoding is right for a file that has some lines in UTF-8, so that is refused."""
    for number, line in enumerate([] if b"\0" in data else data.splitlines(), 1):
        if not line.isascii() and _is_utf8(line):
            raise UserError(f"{place(path, number)}: this line is UTF-8, and others are not; {REMEDY}")
    name = _guess(data)
    if name == "cp1252" and _NOT_WESTERN.search(data):  # much English makes any file look Western
        name = _guess(b"\n".join(line for line in data.splitlines() if not line.isascii()))
    if name is None:
        raise UserError(f"{path}: this is not text in a known encoding; {REMEDY}")
    return name


def _guess(data: bytes) -> str | None:
    return chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data),
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]

"""A file's bytes and text, whatever compressed and encoded it."""

import bz2
import gzip
import logging
import lzma
import math
import re
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from fullgroup.errors import UserError

log = logging.getLogger(__name__)

COMPRESSED = (".gz", ".bgz", ".bz2", ".xz")
WINDOWS = ["cp1252", "cp1250"]
ENCODINGS = ["utf_8", *WINDOWS, "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
# The accented letters of each language that the two Windows code pages are for.
ALPHABETS = (
    "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúüºª àáâãçéêíóôõúüºª àèéìòóù àçéèíïòóúü· áéèëíïóöü åæøéèóòô åäöéšž "
    "áðéíóúýþæö äõöüšž áčďéěíňóřšťúůýž áäčďéíľňóôšťúýž ąćęłńóśźż áéíóöőúüű čćđšž ăâîşţ"
)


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
        for start, module in ((rb"\x1f\x8b", gzip), (rb"\xfd7zXZ\x00", lzma), (rb"BZh\d1AY&SY", bz2)):
            if re.match(start, data):
                return module.decompress(data)
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{path}: the compressed file is damaged or cut short ({error})") from None
    return data


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Text with `\\n` line ends and no byte-order mark."""
    try:
        text = data.decode(encoding) if encoding else _likeliest_text(data, path)
    except UnicodeError as error:
        raise UserError(f"{path}: the file is not in the `encoding` {encoding} ({error})") from None
    text = re.sub(r"\r\r\n|\r\n?", "\n", text).removesuffix("\x1a")
    # Files joined with `cat` have a mark at the start of each part.
    return re.sub("(?m)^\ufeff+", "", text) if "\ufeff" in text else text


def _likeliest_text(data: bytes, path: Path) -> str:
    """The library's own ranking reads `crème` as `crčme`, so its readings are ranked by their letters."""
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    names = [name for match in matches for name in match.could_be_from_charset]
    texts = {name: text for name in names if "\0" not in (text := data.decode(name))}
    if "utf_8" in texts:
        return texts["utf_8"]
    if not (pages := [name for name in WINDOWS if name in texts]):
        if wide := next((text for text in texts.values() if "\n" in text or "\r" in text), None):
            return wide
        raise UserError(f"{path}: this is not text in a known encoding; save it as UTF-8, or set `encoding`")
    page = min(pages, key=lambda name: sum(map(_fits_no_language, texts[name].split("\n"))))
    for number, (raw, line) in enumerate(zip(data.split(b"\n"), texts[page].split("\n"), strict=True), 1):
        if not raw.isascii() and raw.decode("utf-8", "ignore").encode() == raw:
            raise UserError(
                f"{place(path, number)}: this line is UTF-8, and others are not; save it as UTF-8"
            )
        # Cyrillic, Greek and Chinese come out as long runs of accented letters.
        run = re.search(rb"[\xc0-\xff][\x80-\xff]{3}|[\x80-\xff]{3}[\xc0-\xff]", raw)
        if run and (_fits_no_language(line) or not run[0].decode(page).isalpha()):
            raise UserError(
                f"{place(path, number)}: the encoding is unknown; save it as UTF-8, or set `encoding`"
            )
    if len({texts[name] for name in pages}) > 1:
        log.warning(
            "%s fits both %s; read as %s. Set `encoding` to say which", path, " and ".join(pages), page
        )
    return texts[page]


def _fits_no_language(line: str) -> bool:
    """Whether its accented letters, and signs inside words as in `Wroc³aw`, are of no one alphabet."""
    found = re.findall(r"[^\W\0-¿]|(?<=[a-zà-ÿ])[³¹¾¿](?=[a-zà-ÿ])|[£¯³¼¾](?=[a-zà-ÿ]{3})", line.lower())
    return bool(found) and not any(set(found) <= set(alphabet) for alphabet in ALPHABETS.split())

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.errors import UserError
from fullgroup.readers.text import decode

PATH = Path("a.csv")
ENGLISH = "What is the weather like today?,1,0\n" * 150
WESTERN = [
    "Où est la fenêtre ? Très bien, à bientôt",
    "¿Cuál es el año, señor?",
    "Não, a informação é útil",
    "Perché è così? Città più belle",
    "Blåbærsyltetøy på brød",
    "Þetta er góður dagur",
    "£5 – “good” for 3 m³, ½ of it",
    "crème brûlée",
    "naïve cœur",
    "Søren",
    "Größe",
]
CENTRAL = [
    "Příliš žluťoučký kůň úpěl ďábelské ódy",
    "Zażółć gęślą jaźń",
    "Kolik to stojí? Děkuji, přeji hezký den",
    "Árvíztűrő tükörfúrógép",
    "Mulţumesc, bună ziua",
    "Koliko košta čaj? Doviđenja",
    "Dvořák",
    "Wrocław",
    "Jaka jest pogoda w Łodzi?",
]


@pytest.mark.parametrize(("encoding", "lines"), [("cp1252", WESTERN), ("cp1250", CENTRAL)])
def test_windows_text_is_not_garbled(encoding, lines):
    for text in [*lines, *(f"{ENGLISH}{line}\n{ENGLISH}" for line in lines), "\n".join(lines)]:
        assert decode(text.encode(encoding), PATH) == text


def test_text_that_fits_both_code_pages_is_western_and_the_doubt_is_named(caplog):
    assert decode("Größe".encode("cp1250"), PATH) == "Größe" and not caplog.text
    assert decode("Győr".encode("cp1250"), PATH) == "Gyõr"
    assert "a.csv" in caplog.text and "`encoding`" in caplog.text


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_read_however_odd_its_text(text, encoding):
    assert decode(f"a,b\n{text}".encode(encoding), PATH) == f"a,b\n{text}"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Какая погода?", "cp1251"), ("Καλημέρα", "cp1253"), ("今天天气", "gbk"), ("こんにちは", "shift_jis")],
)
@pytest.mark.parametrize("end", ["", " "], ids=["even", "odd"])
def test_another_script_needs_its_encoding_named(text, encoding, end):
    data = f"{ENGLISH}{text}{end}".encode(encoding)
    with pytest.raises(UserError, match="a.csv.*`encoding`"):
        decode(data, PATH)
    assert decode(data, PATH, encoding) == ENGLISH + text + end


def test_a_wrong_encoding_is_refused():
    with pytest.raises(UserError, match="not in the `encoding` utf-8"):
        decode("é".encode("cp1252"), PATH, "utf-8")

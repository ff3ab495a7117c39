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
    "Jaka jest pogoda w Łodzi?",
]
OTHER_SCRIPTS = {
    "cp1251": "Какая сегодня погода в Москве?\nЯ потерял свою карту, что мне делать?",
    "cp1253": "Καλημέρα, τι καιρό κάνει σήμερα;\nΈχασα την κάρτα μου",
    "gbk": "今天天气怎么样？\n我的银行卡丢了，应该怎么办？",
    "shift_jis": "今日の天気はどうですか？\nカードをなくしました。",
}


@pytest.mark.parametrize("line", WESTERN)
def test_a_western_line_among_english_ones_is_not_garbled(line):
    for text in (f"{ENGLISH}{line}\n{ENGLISH}", ENGLISH * 60 + line):
        assert decode(text.encode("cp1252"), PATH) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1252", "\n".join(WESTERN)), ("cp1250", "\n".join(CENTRAL)), *OTHER_SCRIPTS.items()],
)
def test_a_file_in_its_languages_encoding_is_read(encoding, text):
    assert decode(text.encode(encoding), PATH) == text


def test_the_log_names_the_encoding_and_shows_what_a_guess_gave(caplog):
    caplog.set_level("INFO")
    decode("Győr".encode(), PATH)
    decode(f"{ENGLISH}Győr".encode("cp1250"), PATH)
    certain, guessed = caplog.records
    assert (certain.levelname, certain.message) == ("INFO", "a.csv: read as utf-8")
    assert guessed.levelname == "WARNING"
    assert guessed.message.startswith("a.csv: read as cp1252. If 'Gyõr' is garbled")


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_read_however_odd_its_text(text, encoding):
    assert decode(f"a,b\n{text}".encode(encoding), PATH) == f"a,b\n{text}"


@pytest.mark.parametrize(
    "text", ["a,\x01\x02\x03", "GIF89a,é", '<meta charset="koi8-r">é', "a\x1b$Bxx\x1b(B"]
)
def test_utf8_that_looks_like_something_else_is_utf8(text):
    assert decode(text.encode(), PATH) == text


@pytest.mark.parametrize(("encoding", "text"), [("cp1250", "Wrocław"), *OTHER_SCRIPTS.items()])
def test_the_setting_overrides_the_guess(encoding, text):
    assert decode((ENGLISH + text).encode(encoding), PATH, encoding) == ENGLISH + text


@pytest.mark.parametrize("data", [bytes(range(256)) * 4, bytes(100), ENGLISH.encode() + b"a\0b"])
def test_binary_data_is_refused(data):
    with pytest.raises(UserError, match="a.csv: this is not text"):
        decode(data, PATH)


def test_a_wrong_encoding_is_refused():
    with pytest.raises(UserError, match="not in the `encoding` utf-8"):
        decode("é".encode("cp1252"), PATH, "utf-8")


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1250", CENTRAL[1]), ("cp1251", "Москва"), *OTHER_SCRIPTS.items()]
)
def test_a_few_words_of_another_alphabet_are_not_garbled(encoding, text):
    assert decode((ENGLISH + text).encode(encoding), PATH) == ENGLISH + text

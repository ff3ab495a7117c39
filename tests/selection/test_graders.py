"""A reply is read as a person would read it."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fullgroup.errors import UserError
from fullgroup.selection.graders.letter import parse_letter
from fullgroup.selection.graders.numeric import final_number, numeric, require_numbers
from fullgroup.selection.graders.statements import finished_answer, plain
from fullgroup.selection.graders.words import exact, token_f1

NUMBERS = {
    4250: [r"\boxed{4{,}250}", r"4\,250", r"4,\!250", "4 250 €", "4\u202f250", "4'250", "４２５０", "४,२५०",
           "٤٬٢٥٠", "四千二百五十", "four thousand two hundred and fifty", "4.25e3", r"4.25 \times 10^{3}",
           "4.25 × 10³", "4.25 thousand", "答案是4250元。", "4,250.00", "4.250,00", "Rs.4250", "US$4,250"],
    -40: ["The balance is -$40.", "$-40", r"-\$40", "\u221240", "\u201340 °C",
        "温度是-40度", "minus 40", "负四十",
          "**-40**", "x = -40", "-€ 40", "－４０", r"$-40^\circ$"],
    0.75: ["The chance is 3/4.", r"\frac{3}{4}", r"\boxed{\dfrac34}", "¾", "0,75", ".75", "3 / 4", "٠٫٧٥"],
    -1.5: ["-1 1/2", "-1½", r"-1\frac{1}{2}", "-3/2", r"\frac{-3}{2}", "-1.5"],
    21: ["3 * 7 = <<3*7=21>>21\n#### 21", "The answer is 21, because each of 3 boxes has 7.", "21 (3 × 7)",
         "The answer is 20. Wait, no, it is 21.", "Answer: 20\nAnswer: 21", "It is 21, not 20.", "21 m^2",
         "21 m²", "21 g of CO2", "The answer is 3 × 7 = 21.", r"So \boxed{21} pens in 3 boxes.", "- 21",
         "There are **21** pens in 3 boxes.", "Answer:\n3 * 5 = 15\n15 + 6 = 21", "#### Step 1\n3 * 7 = 21",
         "twenty-one", "21 is the one.", "The answer is not 20, it is 21", "19,20,21", "3，21", "30-21",
         "21 because 3 boxes hold 7 each.", "<answer>21</answer> as in 3 boxes", "30 minus 21",
         "The answer is 21.\nIt took 2 steps.", "Ответ: 21. Проверка: 3 раза по 7."],
    42: ['{"answer": 42, "confidence": 0.9}', "42\nConfidence: 90%", "42 cases of COVID-19",
         "The answer is 5. That is wrong; it is 42.", "42.0, rounded to 1 decimal place", "42" + "\n" * 9000],
    1234567: ["1,234,567", "1.234.567", "12,34,567", "1 234 567", "123万4567"],
    1024: ["2^10", "2**10", "2^{10}", "一〇二四"],
    None: ["no idea", "at 12:30", "on 3/4/2020", "2020-03-04", r"2\sqrt{3}",
        "2π", "1/0", "one half", "1.2.3"],
}  # fmt: skip


@pytest.mark.parametrize(("value", "text"), [(v, text) for v, texts in NUMBERS.items() for text in texts])
def test_the_number_on_which_a_text_ends_up(value, text):
    found = final_number(plain(text), None)
    assert (found and found.value) == value


@pytest.mark.parametrize(
    ("reply", "answer", "options", "grade"),
    [
        ("1609", "1,609", {}, 1),
        ("1609", "1,609", {"decimal": ","}, 0),
        ("1,609", "1,609", {"decimal": ","}, 1),
        ("1.609", "1,609", {"decimal": ","}, 1),
        ("1609", "1.609", {"decimal": ","}, 1),
        ("1,609", "1609", {"decimal": ","}, 0),
        ("25%", "0.25", {}, 1),
        ("25", "25%", {}, 1),
        ("2500%", "25%", {}, 0),
        ("10000001", "10000000", {}, 0),
        ("0.3333333", "1/3", {}, 1),
        ("101", "100", {"tolerance": 0.01}, 1),
        ("9" * 5000, "9", {}, 0),
    ],
)
def test_numeric(reply, answer, options, grade):
    assert numeric(reply, answer, **options) == grade


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(-(10**12), 10**12), st.integers(0, 4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_is_read_back_in_any_locale(units, places, marks):
    value = Decimal(units).scaleb(-places)
    written = f"{value:,f}".translate(str.maketrans(",.", marks))
    assert final_number(f"In 3 steps, I get {written}.", marks[1]).value == value


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"019.,-/ ^e$%{}\n½万²٣", "\\frac", "\\boxed{", "answer:", "one", "A"])))
def test_no_reply_breaks_a_grader(pieces):
    reply = "".join(pieces)
    assert {numeric(reply, "1"), exact(reply, "x")} <= {0, 1} and 0 <= token_f1(reply, "x") <= 1
    assert parse_letter(finished_answer(reply), ["x", "y"]) in (None, 0, 1)


def test_a_file_that_mixes_decimal_marks_must_say_which():
    answers = [("line 2", "3,5"), ("line 3", "1,609")]
    require_numbers(answers, ",")
    require_numbers(answers[:1], None)
    with pytest.raises(UserError, match="line 3.*set `decimal`"):
        require_numbers(answers, None)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("The Eiffel  Tower.", "eiffel tower"), ("A", "a."), ("**Paris**", "Paris"), ("東京。", "東京"),
        ("ＡＢＣ", "abc"), ("cafe\u0301", "Café"), ("1,000", "1000"), ("٤٢", "42"), ("ΟΔΟΣ", "οδος"),
        ("İzmir", "izmir"),
        ("The answer is Paris. It is the capital.", "Paris"), (r"\boxed{\text{Paris}}", "Paris"),
        ("Answer: Lyon. No, wait: Paris.", "Paris"), ("答案是北京。", "北京"),
        ("Answer: St. Louis", "St Louis"),
        ("well-known", "well known"), ("$x$", "x"), ("No, thanks", "no thanks"),
    ],
)  # fmt: skip
def test_the_same_words(reply, answer):
    assert exact(reply, answer) == token_f1(reply, answer) == 1


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("-3", "3"), ("1.5", "15"), ("C++", "C"), ("C#", "C"), ("कम", "काम"), ("दिन", "दीन"), ("ปา", "ป่า"),
        ("か", "が"), ("vitamin A", "vitamin"), ("A-", "A"), ("A+", "+"), ("B-", "B"), ("Maße", "Masse"),
        ("x²", "x2"), ("$5", "€5"), ("<5", ">5"), ("5%", "5"), (".5", "5"), ("1/2", "1 2"), ("1.10", "1.1"),
        ("a*b", "a/b"), ("-x", "x"), ("año", "ano"), ("😀", "😢"), ("1½", "11/2"), ("1,5", "1 5"),
        ("Answer: Lyon. No, wait: Paris.", "Lyon"), ("The answer is not Paris", "Paris"),
    ],
)  # fmt: skip
def test_different_words_stay_different(reply, answer):
    assert exact(reply, answer) == 0 and token_f1(reply, answer) < 1


def test_f1_counts_words_or_the_letters_of_a_script_without_spaces():
    assert token_f1("in New York", "new york city") == pytest.approx(2 / 3)
    assert token_f1("北京市", "北京") == pytest.approx(0.8)


LETTERS = {
    0: ["**A**", "Answer: Option A", "A", "A donor", "The answer is A because B lacks GT", "a"],
    1: ["B", " b. acceptor", "(B)", "The answer is B.",
        "The answer is B because the scan says so", "B acceptor",
        "The answer is A. Wait, no. The answer is B.", "Answer: A\nFinal answer: B", "答案是B。", "Ｂ",
        r"\boxed{B}", "Option A is wrong. Option B fits.",
        "B. acceptor, not A. donor", "acceptor", "answer: b",
        "A. donor lacks GT\nB. acceptor has AG\nSo B.", "A. Actually, B.",
        "I pick option B. Option A needs GT.",
        "B. It is actually the only one.",
        "The answer is A donor? No, B is correct.", "The answer is B here"],
    None: ["A sequence like this is hard to place", "C", "", "A or B",
        "The answer is not A", "A. donor\nB. acceptor",
           "The answer is a site", "(" * 9000, "The answer is A or B"],
}  # fmt: skip


@pytest.mark.parametrize(("option", "reply"), [(k, text) for k, texts in LETTERS.items() for text in texts])
def test_the_option_on_which_a_reply_ends_up(option, reply):
    assert parse_letter(reply, ["donor", "acceptor"]) == option


def test_a_cut_off_reply_counts_only_once_it_has_answered():
    for reply in ("21\nTo see why, take 3", "The answer is 21. To see why, take 3", r"\boxed{21} from 3"):
        assert numeric(finished_answer(reply), "21") == 1
    for reply in ("The answer is 21", "The answer is 21.", "First 3 * 7 = 21. Then we", "1. Take the", "21"):
        assert finished_answer(reply) == ""
    assert parse_letter("B. acceptor, since", ["donor", "acceptor"], truncated=True) == 1
    assert parse_letter("Let us see. Option A would need", ["donor", "acceptor"], truncated=True) is None

import pytest

from fullgroup.errors import UserError
from fullgroup.readers.answers import answer_indices

OPTIONS = ["donor", "acceptor", "NA"]


def indices(answers, options=OPTIONS, form="auto"):
    return answer_indices(answers, [options] * len(answers), [f"line {n}" for n in range(len(answers))], form)


@pytest.mark.parametrize("answer", ["acceptor", " Acceptor ", "B", "b", "(B)", "B.", "B) acceptor"])
def test_text_or_letter(answer):
    assert indices([answer]) == [1]


def test_a_file_shows_how_its_indices_count():
    assert indices(["1", "0"]) == [1, 0]
    assert indices(["1", "3.0"]) == [0, 2]
    assert indices(["NA", "A", "0", "1"]) == [2, 0, 0, 1]


def test_options_that_are_letters_or_numbers():
    assert indices(["C", "G"], list("ACGT")) == [1, 2]
    assert indices(["C", "D"], list("ACGT")) == [2, 3]
    assert indices(["10", "2"], ["2", "10", "1"]) == [1, 0]


def test_a_stated_format_settles_it():
    assert indices(["1", "2"], form="index1") == [0, 1]
    assert indices(["C"], list("ACGT"), form="text") == [1]


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        (["1", "2"], OPTIONS, "line 0: .*could be 'acceptor' .* or 'donor' .*answer_format"),
        (["C"], list("ACGT"), "could be 'C' .* or 'G'"),
        (["0", "3"], OPTIONS, "line 1: this answer counts from 1"),
        (["A", "D"], OPTIONS, "line 1: the answer 'D' is not"),
        (["B) donor"], OPTIONS, "is not"),
    ],
)
def test_doubt_is_refused(answers, options, message):
    with pytest.raises(UserError, match=message):
        indices(answers, options)

import json

import pytest

from fullgroup.config.limits import MAX_CELL
from fullgroup.errors import UserError
from fullgroup.readers.tables import read_table


def aliases(levels, each):
    steps = (f"  m{n}: &m{n} [{', '.join([f'*m{n - 1}'] * each)}]\n" for n in range(1, levels))
    return "- m0: &m0 [x]\n" + "".join(steps)


def nested(levels):
    return "[" * levels + "]" * levels


PAST = {
    "wide.yaml": (aliases(12, 10), "line 9: an alias stands for .* the limit is 10,000,000"),
    "many.yaml": (aliases(7, 10) + "- a: *m6\n" * 100, "the aliases up to here"),
    "chain.yaml": (aliases(200, 1), "line 99: .* 100 levels"),
    "deep.yaml": (f"- a: b\n- a: {nested(200)}", "line 2: .* 100 levels"),
    "loop.yaml": ("- a: b\n- a: &a [*a]", "line 2: an alias is inside"),
    "deep.jsonl": (f'{{"a": 1}}\n{{"a": {nested(101)}}}', "line 2: a is nested .* 100 levels"),
    "deeper.jsonl": (f'{{"a": 1}}\n{{"a": {nested(100_000)}}}', "line 2: a value is nested"),
    "digits.jsonl": (f'{{"a": 1}}\n{{"a": {"9" * 5000}}}', "line 2: a number has over 4,300 digits"),
    "long.csv": (f"a,b\n1,2\n1,{'x' * (MAX_CELL + 1)}", "line 3: b has 10,000,001 characters"),
    "long.jsonl": (json.dumps({"a": ["x" * MAX_CELL, "x"]}), "line 1: a has 10,000,001 characters"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit_is_refused_with_the_row(tmp_path, name):
    text, cause = PAST[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=f"{name}, .*{cause}"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("levels", [101, 5000])
def test_a_list_that_is_written_into_a_cell_has_the_same_limit(tmp_path, levels):
    (tmp_path / "a.csv").write_text(f"a,b\n1,{nested(levels)}")
    with pytest.raises(UserError, match="line 2: b is n"):
        read_table(tmp_path / "a.csv").rows[0].items("b")


def test_rows_may_share_a_large_menu_by_an_alias(tmp_path):
    menu = [f"label {n}" for n in range(1000)]
    (tmp_path / "a.yaml").write_text(f"- menu: &menu {menu}\n" + "- menu: *menu\n" * 500)
    assert read_table(tmp_path / "a.yaml").rows[-1].texts("menu") == menu

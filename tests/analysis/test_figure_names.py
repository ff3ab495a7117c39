"""A name in any script is drawn in a font that has it, or replaced by a key."""

import warnings

from fullgroup.analysis.figures import names
from fullgroup.analysis.figures.build import save_figure
from fullgroup.analysis.report.build import _block


def test_names_that_no_font_has_get_a_key_in_the_report(tmp_path, monkeypatch):
    usual = next(names._fonts())
    monkeypatch.setattr(names, "_fonts", lambda: [usual])
    shared = {"suite": "s", "tool": "t", "accuracy": 0.5, "chance": 0.25}
    rows = [shared | {"family": family} for family in ("退款", "Σύνολο", "配送")]
    assert [row["family"] for row in names.readable(rows)[0]] == ["[1]", "Σύνολο", "[2]"]
    paths = {suffix: tmp_path / f"figure.{suffix}" for suffix in ("png", "pdf")}
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*Glyph")
        save_figure("tools_alone", rows, 0.95, paths)
    (picture,) = _block("tools_alone", [], {"tools_alone": paths["png"]}, 0.95).figures
    assert picture.key == "[1] 退款; [2] 配送"


def test_another_installed_font_is_used_where_it_has_the_letters():
    rows = [
        {"family": "\N{MATHEMATICAL BOLD FRAKTUR CAPITAL A}\N{HIRAGANA LETTER NO}"}
    ]  # in Matplotlib's STIX
    drawn, families, keys = names.readable(rows)
    assert drawn == rows and len(families) > 1 and not keys

"""Runs of other dtypes or engines are never compared in silence."""

from fullgroup.analysis.conditions import mark_unlike
from fullgroup.analysis.report.findings import verdict
from fullgroup.analysis.report.warnings import _conditions
from fullgroup.store.records import write_record

CPU, GPU = {"dtype": "float32", "engine": "transformers"}, {"dtype": "bfloat16", "engine": "vllm"}


def unlike(folder, runs, decoding="free"):
    paths = [folder / str(n) for n in range(len(runs))]
    for path, (arm, ran) in zip(paths, runs, strict=True):
        choices = [{"arm": arm, "decoding": way} for way in ("argmax", "free")]
        write_record(path, "choices", choices, {"ran": ran} if ran else {})
    rows = [{"method": "a", "against": "b", "decoding": decoding}]
    mark_unlike(rows, {"choices": paths})
    return rows[0]["unlike"]


def test_a_comparison_names_what_differs(tmp_path):
    moved = [("a", CPU), ("b", GPU)]
    assert unlike(tmp_path, moved) == "float32 against bfloat16; transformers against vllm"
    assert unlike(tmp_path, moved, "argmax") == "float32 against bfloat16"
    assert unlike(tmp_path, [("a", CPU), ("a", GPU), ("b", None)], "argmax") == "bfloat16 and float32"


def test_equal_and_unknown_conditions_are_no_difference(tmp_path):
    assert unlike(tmp_path, [("a", CPU), ("b", CPU), ("c", GPU)]) is None
    assert unlike(tmp_path, [("a", CPU), ("b", None)]) is None


def test_the_report_says_so_in_the_finding_and_among_its_warnings():
    test = {
        "against": "b",
        "difference": 0.1,
        "p_holm": 0.01,
        "ci_low": None,
        "unlike": "x against y",
    }
    assert verdict(test, 0.95).endswith("The runs are not alike: x against y.")
    job = {"kind": "outcomes", "rule": "enumerate_outcomes", "settings": {"model": {"source": "m"}}}
    (warning,) = _conditions([job | {"ran": CPU}, job | {"ran": GPU}, job])
    assert "dtype (bfloat16, float32)" in warning
    assert not list(_conditions([job | {"ran": CPU}, job]))

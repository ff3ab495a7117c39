"""A part whose results change needs a new version, or studies would keep what the old code made."""

import pytest

from golden.files import PARTS, outdated_parts, read_golden
from golden.runs import golden_runs
from golden.summaries import differences

SECTIONS = ("selection", "tasks", "dining")
CASES = [
    pytest.param(part, outputs, id=f"{section}-{part}")
    for section in SECTIONS
    for part, listed in PARTS.items()
    if (outputs := [output for output in listed if output.startswith(section)])
]


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    with golden_runs(tmp_path_factory.mktemp("golden")) as summary:
        yield summary


@pytest.mark.parametrize(("part", "outputs"), CASES)
def test_results_stay(summary, part, outputs):
    golden = read_golden(part)["results"]
    changes = [line for one in outputs for line in differences(golden.get(one), summary(one), one)]
    if changes:
        advice = f"the results of {part} changed; raise its version in code.lock and run `make versions`"
        pytest.fail("\n".join([advice, *changes[:20]]), pytrace=False)


def test_each_file_has_its_parts_version():
    assert not outdated_parts(), "these parts' results are not of their version; run `make versions`"


def test_every_output_is_compared():
    assert sum(len(case.values[1]) for case in CASES) == sum(map(len, PARTS.values()))

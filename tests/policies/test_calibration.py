"""What dev sets: the temperature, and the threshold for abstaining."""

import numpy as np
import pytest

from fullgroup.policies.calibration import abstaining_threshold, calibration_error, tempered, with_dev
from fullgroup.policies.familiarity import FAMILIARITY_FILE, Familiarity
from fullgroup.policies.policy_file import PolicyFile


def calibration(log_q, rewards):
    return with_dev(PolicyFile(), 0, log_q, rewards, [1.0]).calibration


@pytest.mark.parametrize("sharpness", [0.2, 1, 5])
def test_the_temperature_undoes_a_wrong_sharpness(sharpness):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 5))
    right = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    found = calibration(logits * sharpness, np.eye(5)[right])
    assert found == pytest.approx(sharpness, rel=0.1)
    assert calibration_error(tempered(logits * sharpness, found).max(1), logits.argmax(1) == right) < 0.03


def test_a_dev_set_without_a_mistake_gives_no_certainty():
    log_q = [np.array([0.0, -500.0, -np.inf][: 2 + row % 2]) for row in range(18)]
    found = calibration(log_q, [[1, 0, 0][: len(row)] for row in log_q])
    assert tempered(log_q[1], found) == pytest.approx([19 / 20, 1 / 20, 0], abs=1e-4)


@pytest.mark.parametrize("rewards", [[1, 0.5, 0], [1, 1, 0], [1, None, None], [1, 0, None], [0, 0, 0]])
def test_graded_or_logged_rewards_calibrate_nothing(rewards):
    assert calibration(np.zeros((9, 3)), [rewards] * 9) is None


def test_the_calibration_error_weighs_each_range_by_its_prompts():
    assert calibration_error([1, 1, 1, 0.25], [True, True, False, True]) == pytest.approx((1 + 0.75) / 4)


@pytest.mark.parametrize("size", [19, 30, 90, 1000])
def test_abstaining_keeps_19_in_20_whatever_the_size_of_dev(size):
    draws = np.random.default_rng(0).random((2000, size))
    assert 0.947 < 1 - np.mean(list(map(abstaining_threshold, draws))) < 0.975


def test_familiarity_goes_by_words_and_keeps_none(tmp_path):
    system = {"role": "system", "content": "zebra crossing"}
    texts = ["refund my order", "refund the order", "reset my password", "退款怎么申请", "???"]
    Familiarity.fit([[system, {"role": "user", "content": t}] for t in texts], list("aabcd")).write(tmp_path)
    of = Familiarity.read(tmp_path / FAMILIARITY_FILE).of
    assert of("RESET my password") == pytest.approx(1, abs=0.02) == of("???")
    assert of("refund my order") > of("refunds please") > of("zebra crossing") == 0 < of("我想申请退款")
    assert all(array.dtype.kind in "iuf" for array in np.load(tmp_path / FAMILIARITY_FILE).values())

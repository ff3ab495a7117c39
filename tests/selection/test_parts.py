import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.selection.baselines import best_subset
from fullgroup.selection.outcomes import shuffle_evidence
from fullgroup.selection.questions import Question
from fullgroup.selection.reasoner_prompts import reasoner_prompt
from fullgroup.selection.rewards import reward_table, unparsed_reward
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.subsets import SubsetMenu


def question(name="q", family="splice", sequences=("AAAACGTTTT",)):
    return Question(
        "s", "test", name, family, "label", "Which site?", list(sequences), ["donor", "acceptor"], 0
    )


def test_rewards_worked_by_hand():
    correct = np.array([[False, True, False, True], [True, True, False, False]])
    np.testing.assert_allclose(
        reward_table(correct, "parsimony", 0.1), [[-0.9, 1, -1, 0.9], [1.1, 1, -1, -1.1]]
    )
    np.testing.assert_allclose(
        reward_table(correct, "differential", 0.05), [[0.05, 1, 0.05, 1], [0.05, 0.05, -0.9, -0.9]]
    )
    np.testing.assert_allclose(unparsed_reward(correct, "parsimony", 0.1), [-0.9, 1.1])
    np.testing.assert_allclose(unparsed_reward(correct, "differential", 0.05), [0, 0])


@given(tools=st.integers(1, 8), tagged=st.booleans(), data=st.data())
def test_a_reply_parses_back_to_its_subset(tools, tagged, data):
    prompt = SelectorPrompt(tools, None, tagged, None)
    subset = data.draw(st.integers(0, 2**tools - 1))
    assert prompt.parse(prompt.menu[subset]) == subset


@pytest.mark.parametrize(
    ("reply", "subset"),
    [
        ("<answer>0,3</answer>", 9),
        ("I pick <answer> 3, 0 </answer>.", 9),
        ("<answer></answer>", 0),
        ("<think><answer>1</answer></think><answer>2</answer>", 4),
        ("<answer>4</answer>", None),
        ("<answer>0,</answer>", None),
        ("0,3", None),
    ],
)
def test_tagged_replies(reply, subset):
    assert SelectorPrompt(4, None, True, None).parse(reply) == subset


def test_the_selector_sees_the_centre_of_a_sequence_or_none_of_it():
    def asked(bases):
        return SelectorPrompt(2, None, True, bases).messages(question())[-1]["content"]

    assert "Sequence: ACGT\n" in asked(4)
    assert "AAAACGTTTT" in asked(None)
    assert asked(0) == "Which site?"


def test_evidence_is_in_library_order_with_an_entry_for_each_sequence():
    two = question(sequences=["AC", "GT"])
    text = reasoner_prompt(two, {"zeta": ["z1", "z2"], "alpha": ["a1", "a2"]}, "letter", None)[-1]["content"]
    places = [text.index(part) for part in ("zeta", "z1", "z2", "alpha", "a1", "a2")]
    assert places == sorted(places)
    assert text.startswith(reasoner_prompt(two, {}, "letter", None)[-1]["content"])


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=12))
def test_shuffled_evidence_is_always_anothers(families):
    questions = [question(str(index), family) for index, family in enumerate(families)]
    entries = {(q.question_id, tool): [q.question_id] for q in questions for tool in "xy"}
    shuffled = shuffle_evidence(questions, entries)
    for index, family in enumerate(families):
        (donor,) = shuffled[str(index), "x"]
        assert shuffled[str(index), "y"] == [donor] != [str(index)]
        assert families[int(donor)] == family or families.count(family) == 1


def test_the_best_fixed_subset_is_the_smallest_of_equals():
    assert (
        best_subset([np.array([0, 0, 0, 1, 1, 0, 0, 1]), np.array([1, 0, 0, 1, 1, 0, 0, 1])], SubsetMenu(3))
        == 4
    )

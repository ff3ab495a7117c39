import itertools
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fullgroup.errors import UserError
from fullgroup.selection.dna import centre
from fullgroup.selection.suites.families import balanced_answer
from fullgroup.selection.suites.label_check import MEASURES
from fullgroup.selection.suites.leakage import SequenceIndex
from genomic_studies import STARTER, build, config, dna, labelled, revcomp, rows, table
from studies import REPO, plan


def stretches(sequences):
    return {
        strand[i : i + 50]
        for one in sequences
        for strand in (one, revcomp(one))
        for i in range(len(one) - 49)
    }


def assert_disjoint(questions, references):
    groups = defaultdict(list, references=[row["sequence"] for row in references])
    for row in questions:
        groups[row["suite"], row["split"]] += row["sequences"]
    for one, other in itertools.combinations(map(stretches, groups.values()), 2):
        assert one and not one & other


def spread(values, kinds):
    counts = Counter(values)
    return max(counts.values()) - (min(counts.values()) if len(counts) == kinds else 0)


def test_the_starter_corpus_gives_true_balanced_disjoint_questions():
    files = list((REPO / "resources/corpus").iterdir())
    assert sum(file.stat().st_size for file in files) < 1_000_000
    truth = {(file.stem, *line.split("\t")[:2]) for file in files for line in file.read_text().splitlines()}
    questions, references, _ = build(config(STARTER, (90, 54, 120)))
    assert Counter(row["split"] for row in questions) == {"train": 90, "dev": 54, "test": 120}
    assert all(
        (row["family"], row["sequences"][0], row["options"][row["answer"]]) in truth for row in questions
    )
    assert all((row["family"], row["sequence"], row["label"]) in truth for row in references)
    assert_disjoint(questions, references)
    train = [row for row in questions if row["split"] == "train"]
    for size in range(3, 91):
        assert spread([row["family"] for row in train[:size]], 3) <= 1
        for family, kinds in {"motif": 4, "splice": 3, "taxonomy": 3}.items():
            own = [row for row in train[:size] if row["family"] == family]
            assert spread([row["answer"] for row in own], kinds) <= 1
            assert spread([row["options"][row["answer"]] for row in own], kinds) <= 1


@given(st.integers(2, 9), st.integers(2, 6))
def test_no_label_has_a_favourite_position(labels, options):
    assert (
        len({balanced_answer(turn, labels, options) for turn in range(labels * options)}) == labels * options
    )


@given(st.integers(40, 60), st.integers(0, 60), st.integers(0, 60), st.booleans())
def test_a_shared_stretch_is_found_from_fifty_bases_at_any_offset(shared, left, right, flip):
    core = dna(shared)
    taken = dna(left, 1) + "A" + core + "A" + dna(right, 2)
    other = dna(right, 3) + "C" + core + "C" + dna(left, 4)
    other = revcomp(other) if flip else other
    index = SequenceIndex()
    index.take([taken], "train")
    assert index.conflict(other, "test") == ("shared_stretch" if shared >= 50 else None)
    assert index.conflict(other, "train") is None


def test_copies_conflict_and_masked_regions_do_not():
    index = SequenceIndex()
    index.take([dna(20), dna(30, 1) + "A" + "N" * 80], "train")
    assert index.conflict(dna(20), "test") == "duplicate"
    assert index.conflict(revcomp(dna(20)), "test") == "reverse_complement"
    assert index.conflict(dna(30, 2) + "C" + "N" * 80, "test") is None


def test_planted_leaks_are_removed_and_counted():
    data = labelled(100)
    overlapping = [(dna(20, n) + sequence[:60], label) for n, (sequence, label) in enumerate(data)]
    planted = [data[0], (revcomp(data[1][0]), "a"), (data[2][0], "b"), ("ACGT", "a")]
    family = {"source": table(data + overlapping + planted), "crop": 80, "drop_shorter": True}
    questions, references, leakage = build(config({"f": family}))
    assert_disjoint(questions, references)
    removed = {row["reason"]: row["removed"] for row in leakage if row["split"] == "source"}
    assert removed == {"duplicate": 1, "reverse_complement": 1, "conflicting_labels": 2, "too_short": 1}
    assert sum(row["removed"] for row in leakage if row["reason"] == "shared_stretch") > 0


def test_a_new_test_draw_changes_only_test():
    families = {"f": {"source": table(labelled())}}
    (old, old_references, _), (new, references, _) = (
        build(config(families, suite={"test_draw": n})) for n in (0, 1)
    )
    assert (old[:18], old_references) == (new[:18], references)
    assert [row["split"] for row in new[18:]] == ["test"] * 8
    assert not {row["sequences"][0] for row in old[18:]} & {row["sequences"][0] for row in new[18:]}


def test_questions_follow_the_seed_and_not_the_order_of_rows():
    first = build(config({"f": {"source": table(labelled())}}))
    assert build(config({"f": {"source": table(labelled()[::-1])}})) == first
    assert build(config({"f": {"source": table(labelled())}}, suite={"seed": 1}))[0] != first[0]


def test_among_sequence_options_only_the_answer_has_the_label():
    data = labelled(200)
    family = {"source": table(data), "shapes": ["label", "sequence"], "sequence_question": "Find {label}"}
    questions, references, _ = build(config({"f": family}))
    asked = [row for row in questions if row["shape"] == "sequence"]
    assert len(asked) == 13
    for row in asked:
        assert row["options"] == row["sequences"] and len(set(row["options"])) == 4
        assert [n for n, one in enumerate(row["options"]) if dict(data)[one] == row["text"][-1]] == [
            row["answer"]
        ]
    assert_disjoint(questions, references)


def test_a_held_out_suite_keeps_clear_of_the_training_suite():
    raw = config({"f": {"source": table(labelled()), "reference_size": 30}})
    raw["selection"]["suites"]["held_out"] = {"families": ["f"], "questions": {"test": 10}, "seed": 3}
    planned = plan(raw)
    both = [
        rows(planned, kind, "held_out") + rows(planned, kind, "s") for kind in ("questions", "references")
    ]
    assert_disjoint(*both)


def test_references_can_have_their_own_source():
    own = labelled(10, length=70)
    own = [(sequence[::-1], label) for sequence, label in own]
    family = {"source": table(labelled(13)), "references": table(own, "own.csv")}
    questions, references, _ = build(config({"f": family}))
    assert len(questions) == 26
    assert {(row["sequence"], row["label"]) for row in references} == set(own)


def test_too_few_sequences_is_an_error():
    with pytest.raises(UserError, match="ran out of 'a' sequences of the family f after 2 of its test"):
        build(config({"f": {"source": table(labelled(20))}}))


@given(st.integers(1, 30), st.integers(1, 30))
def test_cropping_keeps_the_centre(length, bases):
    cropped = centre("A" * (length // 2) + "G" + "A" * ((length - 1) // 2), bases)
    assert len(cropped) == min(length, bases) and cropped[len(cropped) // 2] == "G"


@pytest.mark.parametrize(
    ("family", "suite", "message"),
    [
        ({"source": {}}, {}, "exactly one of `path`, `url` and `hub`"),
        ({"source": {"url": "https://example.invalid/a.csv"}}, {}, "sha256: `url` and `sha256` go together"),
        ({"source": []}, {}, "families.f.source"),
        ({"source": {"path": "x", "format": "lines"}}, {}, "a file of lines has no labels"),
        ({"crop": 100_001}, {}, "crop: input should be less than or equal to 100000"),
        ({"sequence_question": "Which?"}, {}, "must contain {label}"),
        ({"labels": {"a": "x", "b": "x"}}, {}, "two different labels"),
        ({}, {"families": []}, "this suite has no source"),
        ({}, {"crop": 50}, "only `loader: genomeqa`"),
        ({}, {"loader": "genomeqa"}, "this suite has no source"),
        ({}, {"loader": "genomeqa", "source": {"path": "x"}}, "no subtask has a reference set"),
        ({}, {"loader": "genomeqa", "source": {"path": "x"}, "subtasks": {"1": "g"}}, "unknown family 'g'"),
        ({}, {}, "cannot read x"),
    ],
)
def test_bad_configs_are_refused_before_any_job(family, suite, message):
    with pytest.raises(UserError, match=message):
        plan(config({"f": {"source": {"path": "x"}} | family}, suite=suite))


def organisms(expect, **labels):
    words = {"human": "human", "fly": "fly", "bacterium": "bacterium"} | labels
    return config({"f": {"source": STARTER["taxonomy"]["source"] | {"expect": expect}, "labels": words}})


@pytest.mark.parametrize(
    ("measure", "high", "low"),
    [("cpg", "fly", "human"), ("gc", "fly", "human"), ("stop_depletion", "bacterium", "fly")],
)
def test_reversed_labels_are_found_by_measuring_real_sequences(measure, high, low, caplog):
    assert build(organisms({measure: [high, low]}))[0] and not caplog.records
    with pytest.raises(UserError, match=f"family f look reversed: {measure} averages .* for '{high}'"):
        build(organisms({measure: [high, low]}, **{high: low, low: high}))


def test_an_expectation_that_cannot_be_confirmed_is_told(caplog):
    build(config({"f": {"source": table(labelled()) | {"expect": {"gc": ["a", "b"]}}}}))
    assert "does not confirm the labels of the family f" in caplog.text
    with pytest.raises(UserError, match="`expect` names the label 'worm'"):
        build(organisms({"gc": ["human", "worm"]}))


def test_measures_worked_by_hand():
    assert [measure("TAACGNN") for measure in MEASURES.values()] == [2 / 5, 5, 1]
    # One stop in each forward frame; TTA, TCA and CTA are the other strand's, one in each of its frames.
    assert MEASURES["stop_depletion"]("TAAGTAGGTGAGTTACTCACCTAC") == 0


@given(st.text("ACGTN", max_size=60))
def test_measures_do_not_depend_on_the_strand(sequence):
    for measure in MEASURES.values():
        assert measure(sequence) == pytest.approx(measure(revcomp(sequence)), nan_ok=True)


def test_a_source_without_expectations_has_the_settings_that_it_always_had():
    planned = plan(config(STARTER))
    assert "expect" not in str(planned.job(planned.record("questions", "s")).settings)

"""Each tool against values worked out by hand, by brute force or by another library."""

import itertools
import math

import numpy as np
import pytest
from Bio import motifs as bio_motifs
from Bio.SeqUtils import GC_skew, gc_fraction
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from fullgroup.config.tools import Homology
from fullgroup.errors import UserError
from fullgroup.selection.tools import composition, expert, homology, maxent, motifs, splice
from fullgroup.selection.tools.base import Finding
from fullgroup.selection.tools.verdicts import pick_option
from genomic_studies import dna, revcomp
from studies import SHARED, needs_shared


def test_composition_by_hand():
    # A 2, C 2, G 4, T 1, and CG twice: GC 6/9, CpG 2 * 9 / (2 * 4), skew (4 - 2) / 6.
    assert composition.describe("ATGGCGACG", brief=False) == (
        "9 bases; GC 66.7%; CpG observed/expected 2.25; GC skew +0.33; top 3-mers ACG (1), ATG (1), CGA (1). "
        "Longest frame without a stop: 3 codons, GC at third positions 100%, "
        "top codons ACG (1), ATG (1), GCG (1)."
    )
    assert composition.base_statistics("NNN") == (0, 0, 0)
    # The first frame stops at once, and the reverse strand reads through.
    assert composition.longest_open_frame("TAAGGGCCC") == ["GGG", "CCC", "TTA"]


@given(st.text("ACGTN", min_size=1, max_size=60))
def test_composition_agrees_with_biopython(sequence):
    gc, _, skew = composition.base_statistics(sequence)
    assert (gc, skew) == pytest.approx((gc_fraction(sequence), GC_skew(sequence, len(sequence))[0]))


COUNTS = dict(
    zip("ACGT", np.random.default_rng(0).multinomial(30, [0.7, 0.15, 0.1, 0.05], 7).T.tolist(), strict=True)
)
PSSM = bio_motifs.Motif(counts=COUNTS).counts.normalize(0.25).log_odds()


@given(st.text("ACGT", min_size=7, max_size=150))
def test_the_best_motif_hit_is_biopythons(sequence):
    strands = {"+": PSSM, "-": PSSM.reverse_complement()}
    scores = {sign: np.atleast_1d(matrix.calculate(sequence)) for sign, matrix in strands.items()}
    (hit,) = motifs.scan([motifs.Matrix("X", COUNTS)], sequence, p_value=2)
    assert hit.score == pytest.approx(max(row.max() for row in scores.values()), abs=1e-4)
    assert scores[hit.strand][hit.position - 1] == pytest.approx(hit.score, abs=1e-4)


@pytest.mark.parametrize("word", ["AAAAAAA", "AACAAAA", "ACAAGAA"])
def test_a_motifs_p_value_is_the_share_of_words_that_score_as_well(word):
    everything = np.array(
        [sum(column) for column in itertools.product(*zip(*map(PSSM.get, "ACGT"), strict=True))]
    )
    (hit,) = motifs.scan([motifs.Matrix("X", COUNTS)], word, p_value=2)
    assert np.mean(everything >= hit.score + 0.05) <= hit.p_value <= np.mean(everything >= hit.score - 0.05)


def test_no_motif_in_weak_unknown_or_short_sequences():
    matrices = [motifs.Matrix("X", COUNTS)]
    assert [len(motifs.scan(matrices, one, 1e-4)) for one in ("GTTTTTTTG", "GCGCGCGC", "AAANAAA", "AAA")] == [
        1,
        0,
        0,
        0,
    ]


def test_the_fitted_splice_model_by_hand():
    # Half a count for each base: G is 2.5 of 4 at the first position, and T 1.5 of 4 at the second.
    assert splice.fit(["GT", "GC"])("GT") == pytest.approx(math.log2(2.5) + math.log2(1.5))


def test_splice_sites_are_found_on_both_strands():
    scorers = {"donor": lambda window: float(window == "CAGGTAAGC"), "acceptor": lambda window: -1.0}
    sequence = "CC" + "CAGGTAAGC" + "CCCC"
    assert list(splice.find_sites(scorers, sequence)) == [splice.Site("donor", 1, 6, "+")]
    assert list(splice.find_sites(scorers, revcomp(sequence))) == [splice.Site("donor", 1, 9, "-")]
    assert list(splice.find_sites(scorers, "T" * 18 + "AGCCC")) == [splice.Site("acceptor", -1, 19, "+")]
    assert not list(splice.find_sites(scorers, "CANGTAAGC"))


@needs_shared
def test_maxentscan_gives_the_published_scores():
    tables = SHARED / "data/mirror/maxentscan"
    donor, acceptor = (
        maxent.donor(tables / "score5_matrix.txt"),
        maxent.acceptor(tables / "score3_matrix.txt"),
    )
    scores = [
        *map(donor, ["CAGGTAAGT", "GAGGTAAGT"]),
        *map(acceptor, ["TTCCAAACGAACTTTTGTAGGGA", "TGTCTTTTTCTGTGTGGCAGTGG"]),
    ]
    assert scores == pytest.approx([10.86, 11.08, 2.89, 8.19], abs=0.005)
    with pytest.raises(UserError, match="is not MaxEntScan's donor table"):
        maxent.donor(tables / "score3_matrix.txt")


@given(st.integers(0, 1000))
def test_the_experts_vote_by_brute_force(seed):
    def vector(sequence):
        pairs = list(itertools.pairwise(sequence))
        return [pairs.count(pair) for pair in itertools.product("ACGT", repeat=2)]

    references, query = [(dna(200, f"r{n}"), "abc"[n % 3]) for n in range(40)], dna(200, seed)
    nearest = sorted((cosine(vector(query), vector(bases)), label) for bases, label in references)[:15]
    weights = {name: sum(1 / distance for distance, label in nearest if label == name) for name in "abc"}
    vote = expert.Neighbours(references, lambda many: expert.kmer_frequencies(many, 2), 15).vote
    assert vote(query) == pytest.approx(
        {name: weight / sum(weights.values()) for name, weight in weights.items()}
    )
    assert vote("NNNN") == {}


def mutated(sequence, positions):
    return "".join(revcomp(base) if n in positions else base for n, base in enumerate(sequence))


def test_homology_by_hand():
    query = dna(100)
    references = [
        (query, "itself"),
        (revcomp(mutated(query, {20, 50, 80})), "three changes"),
        (query[:30] + query[32:60], "gap"),
        (mutated(query[:25], {12}), "too short"),
        (dna(100, 1), "unrelated"),
    ]
    database = homology.Database(references, Homology())
    assert database.search(query) == [
        homology.Match("three changes", 97 * 2 - 3 * 3, 0.97, 1.0),
        homology.Match("gap", 58 * 2 - 7 - 2, 58 / 60, 0.6),
    ]
    assert database.search("ACG") == database.search("N" * 50) == []
    assert homology.Database(references, Homology(min_identity=0.98)).search(query) == []


@pytest.mark.parametrize(
    ("shape", "text", "options", "support", "wanted"),
    [
        ("label", "", ["non-promoter", "Promoter"], [{"promoter": 0.9, "non-promoter": 0.1}], 1),
        ("label", "", ["not a donor", "a donor site"], [{"donor": 7}], 1),
        ("label", "", ["H3K4me1", "H3K4me3"], [{"H3K4me": 1}], None),
        ("label", "", ["a", "b"], [{"a": 0.5, "b": 0.5}], None),
        ("label", "", ["Yes", "No"], [{"donor": 7}], None),
        ("sequence", "Which is a donor?", ["A", "C", "G"], [{"donor": 7}, {"acceptor": 12}, {"donor": 9}], 2),
        ("sequence", "Which does NOT hold a donor?", ["A", "C"], [{"donor": 7}, {"donor": 9}], None),
        ("label", "Is it a donor or not?", ["donor", "neither"], [{"donor": 7}], 0),
        ("sequence", "Which is not a site?", ["A", "C"], [{"not a site": 1}, {"not a site": 2}], 1),
        ("sequence", "Which is human?", ["A", "C"], [{"donor": 7}, {}], None),
    ],
)
def test_what_a_tool_alone_picks(shape, text, options, support, wanted):
    assert pick_option(shape, text, options, [Finding("", one) for one in support]) == wanted

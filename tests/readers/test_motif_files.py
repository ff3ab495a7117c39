import numpy as np
import pytest
from Bio import motifs as biopython

import studies
from fullgroup.errors import UserError
from fullgroup.readers.motifs import read_motifs

COUNTS = [[3, 1, 0, 0], [0, 0, 4, 0], [0, 1, 1, 2]]
JASPAR = ">M1 Fox\nA [ 3 0 0 ]\nC [ 1 0 1 ]\nG [ 0 4 1 ]\nT [ 0 0 2 ]\n"
MEME = (
    "MEME version 5\nALPHABET= ACGT\n\nMOTIF M1 Fox\nletter-probability matrix: alength= 4 w= 3 nsites= 4\n"
    "0.75 0.25 0 0\n0 0 1 0\n0 0.25 0.25 0.5\nURL none\n"
)
TRANSFAC = "AC M1\nXX\nID Fox\nP0 A C T G\n01 3 1 0 0 A\n02 0 0 0 4 G\n03 0 1 2 1 N\nXX\n//\n"
SITES = ">M1 Fox 1\nttAGT\n>M1 Fox 2\nAGTc\n>M1 Fox 3\nAGC\n>M1 Fox 4\naCGGa\n"


def read(folder, text):
    (folder / "my motifs.txt").write_bytes(text.encode())
    return read_motifs(folder / "my motifs.txt")


@pytest.mark.parametrize(
    "text", [JASPAR, MEME, TRANSFAC, SITES, ">M1 Fox\nT 0 0 2\nG 0 4 1\nC 1 0 1\nA 3 0 0"]
)
def test_every_format_gives_the_same_motifs(tmp_path, text):
    found = read(tmp_path, "\ufeff" + f"{text}\n{text.replace('M1', 'M2')}".replace("\n", "\r\n"))
    assert [(m.id, m.name, m.counts.tolist()) for m in found] == [
        ("M1", "Fox", COUNTS),
        ("M2", "Fox", COUNTS),
    ]


def test_counts_are_not_rounded_and_a_last_motif_needs_no_end_mark(tmp_path):
    assert read(tmp_path, MEME.replace("nsites= 4", "nsites= 2"))[0].counts[0].tolist() == [1.5, 0.5, 0, 0]
    assert read(tmp_path, JASPAR.replace("3", "0,25"))[0].counts[0].tolist() == [0.25, 1, 0, 0]
    assert read(tmp_path, TRANSFAC.removesuffix("//\n"))[0].counts.tolist() == COUNTS


def test_a_bare_matrix_is_named_after_its_file(tmp_path):
    [motif] = read(tmp_path, "3 0 0\n1 0 1\n0 4 1\n0 0 2\n")
    assert (motif.name, motif.counts.tolist()) == ("my motifs", COUNTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JASPAR.replace("0 4 1", "0 4"), "line 1: .*inconsistent lengths"),
        (JASPAR.replace("4", "-4"), "line 1: .*a count is negative"),
        (JASPAR.replace("4", "0"), "line 1: .*a position with none"),
        (JASPAR + JASPAR, "line 6: motif 'M1' is already on line 1"),
        (MEME.replace("ACGT", "ACDEFGHIKLMNPQRSTVWY"), "the alphabet is ACDEF"),
        (MEME.replace("0 0 1 0\n", ""), "line 4: .*w is 3, but 2 rows"),
        (MEME.replace("0 0 1 0", "0 0 4 0"), "line 4: .*row 2 should be four probabilities"),
        (TRANSFAC.replace("02 0 0 0 4 G\n", ""), "row number does not match.*03"),
        (SITES.replace("AGC", "AGCC"), "site 3 should have 3 bases"),
        (JASPAR + ">M2\nA 1\nC 1\n", "line 6: .*four rows, not 2"),
        (JASPAR.replace("C [", "A ["), "expected counts for A, C, G and T, got A, A, G, T"),
        (JASPAR.replace("0 4 1", "0 nan 1"), "not finite"),
        (TRANSFAC.replace("02 0 0", "02 9 0 0"), "expected a position and four counts"),
        (TRANSFAC.replace("//", "") * 2, "it has 2 matrices"),
        ("", "no motif"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(UserError, match=f"motifs.txt.*{message}"):
        read(tmp_path, text)


@studies.needs_shared
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Arnt.sites", "sites"),
        ("SRF.pfm", "pfm"),
        ("MA0056.1.transfac", "transfac"),
        ("minimal_test.meme", "minimal"),
    ],
)
def test_real_files_read_as_in_biopython(name, form):
    path = studies.SHARED / f"data/formats/biopython_{name}"
    with path.open() as handle:
        theirs = biopython.parse(handle, form, strict=False)
    for ours, wanted in zip(read_motifs(path), theirs, strict=True):
        counts = np.array([wanted.counts[base] for base in "ACGT"]).T
        np.testing.assert_allclose(ours.counts, counts, atol=0.5 if form == "minimal" else 0)

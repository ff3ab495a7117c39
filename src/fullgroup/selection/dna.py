"""Small operations on upper-case DNA."""

from collections import Counter

STOP_CODONS = ("TAA", "TAG", "TGA")
_COMPLEMENT = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENT)[::-1]


def centre(sequence: str, bases: int) -> str:
    """Keeps the base at `len // 2` at `len // 2`, so that a centred site stays centred."""
    start = max(0, len(sequence) // 2 - bases // 2)
    return sequence[start : start + bases]


def is_plain(sequence: str) -> bool:
    """Whether it has no ambiguity code."""
    return not sequence.strip("ACGT")


def count_words(sequence: str, length: int) -> Counter[str]:
    """Overlapping words, less those with an ambiguity code."""
    counts = Counter(sequence[i : i + length] for i in range(len(sequence) - length + 1))
    return Counter({word: count for word, count in counts.items() if is_plain(word)})

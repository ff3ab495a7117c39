"""Loads GenomeQA's questions, whose DNA is written into the question or the options."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fullgroup.errors import UserError, suggest
from fullgroup.randomness import derive_seed
from fullgroup.readers.answers import AnswerFormat, answer_indices
from fullgroup.readers.sequences import clean_sequence
from fullgroup.readers.tables import InputRow, InputTable, read_table
from fullgroup.selection.dna import centre
from fullgroup.selection.questions import Question
from fullgroup.selection.suites.leakage import SequenceIndex
from fullgroup.selection.suites.pools import Pool
from fullgroup.selection.suites.settings import GenomeQASettings
from fullgroup.store.data_files import Manifests, placed_files
from fullgroup.store.records import Row

COLUMNS = ("id", "subtask", "question", "options")
FORMATS = {"binary": 2, "mcq": 4}
# Long enough that no word is taken for it, in either case, and perhaps wrapped over lines.
LONG_DNA = re.compile(r"\b[ACGTUNRYSWKMBDHV]{20,}(?:\r?\n[ACGTN]+(?=\r?\n|$))*\b", re.IGNORECASE)
# The motif subtask's sequences. Factors' names such as GATA and CCAAT are shorter.
SHORT_DNA = re.compile(r"\b[ACGTN]{6,}\b")


def draw_from_genomeqa(
    settings: GenomeQASettings, manifests: Manifests, taken: SequenceIndex
) -> tuple[list[Question], list[Row]]:
    """The questions and the references. Their sequences join `taken`."""
    suite, counts = settings.suite, settings.questions
    loaded = list(_load(placed_files(settings.source, manifests), settings))
    queue = iter(_stratified_order(loaded, settings.seed))

    def draw(split: str) -> list[Question]:
        clear = (one for one in queue if taken.admit(one.sequences, one.family, split, repeats=True))
        questions = [replace(one, split=split) for one in islice(clear, counts[split])]
        if counts[split] and not questions:
            raise UserError(f"none of the {len(loaded)} questions of the suite {suite} is left for {split}")
        return questions

    dev, train = draw("dev"), draw("train")
    *_, test = (draw("test") for _ in range(settings.test_draw + 1))
    # References also keep clear of the questions not drawn, and so are the same for every test draw.
    taken.take((sequence for one in loaded for sequence in one.sequences), "unused")
    references = []
    for name, family in sorted(settings.families.items()):
        references += Pool(settings, name, family.references, manifests, taken).draw_references(shared=False)
    return train + dev + test, references


def _stratified_order(questions: list[Question], seed: int) -> list[Question]:
    """Shuffled so that any first rows hold each format and subtask in its share of the whole."""
    groups = defaultdict(list)
    for question in sorted(questions, key=lambda one: derive_seed(seed, one.question_id)):
        groups[tuple(question.question_id.split("/")[:2])].append(question)
    places = {
        one.question_id: (i + 0.5) / len(group) for group in groups.values() for i, one in enumerate(group)
    }
    return sorted(questions, key=lambda one: (places[one.question_id], one.question_id))


def _load(paths: list[Path], settings: GenomeQASettings) -> Iterator[Question]:
    subtasks = settings.subtasks
    seen: dict[str, str] = {}
    for path in paths:
        form, table = _format_of(path), read_table(path, expect=COLUMNS)
        for column in COLUMNS:
            table.column(column)
        for row, answer in zip(table, _answers(table, settings.answer_format), strict=True):
            if (subtask := row.text("subtask")) not in subtasks:
                raise row.error(
                    f"`subtasks` gives {subtask!r} no reference set; {suggest(subtask, subtasks)}"
                )
            question_id = f"{form}/{subtask}/{row.text('id')}"
            if question_id in seen:
                raise row.error(f"the question {question_id} is also in {seen[question_id]}")
            seen[question_id] = row.where
            if family := subtasks[subtask]:
                yield _question(settings, row, form, question_id, family, answer)


def _answers(table: InputTable, form: AnswerFormat) -> list[int]:
    """From GenomeQA's two columns, which must agree, or from the one `answer` column of a user's file."""
    options = [row.texts("options") for row in table]
    if table.find("answer") and not table.find("answer_index"):
        return answer_indices(
            [row.text("answer") for row in table], options, [row.where for row in table], form
        )
    index_column, text_column = table.column("answer_index"), table.column("answer_text")
    indices = [row.number(index_column) for row in table]
    for row, menu, index in zip(table, options, indices, strict=True):
        if index not in range(len(menu)) or menu[int(index)] != row.text(text_column):
            raise row.error(f"answer_text is not the option at answer_index {index:g}, counting from 0")
    return list(map(int, indices))


def _format_of(path: Path) -> str:
    if (form := next((part for part in reversed(path.parts) if part in FORMATS), None)) is None:
        raise UserError(f"{path}: GenomeQA's files are in folders named {' and '.join(FORMATS)}")
    return form


def _question(
    settings: GenomeQASettings, row: InputRow, form: str, question_id: str, family: str, answer: int
) -> Question:
    text, options = row.text("question"), row.texts("options")
    if len(options) != FORMATS[form]:
        raise row.error(f"a {form} question has {FORMATS[form]} options, and this has {len(options)}")
    if (found := find_dna(text, options)) is None:
        raise row.error("found no DNA in the question, nor one sequence in each option")
    shape, text, written = found
    sequences = [centre(clean_sequence(one, row.where, limit=None), settings.crop) for one in written]
    options = sequences if shape == "sequence" else options
    return Question(settings.suite, "", question_id, family, shape, text, sequences, options, answer)


def find_dna(text: str, options: list[str]) -> tuple[str, str, list[str]] | None:
    """The question's shape, its wording without the sequences, and the sequences as written."""
    for pattern in (LONG_DNA, SHORT_DNA):
        if written := pattern.findall(text):
            first, *rest = pattern.split(text)
            names = ["the sequence"] if len(rest) == 1 else [f"sequence {n + 1}" for n in range(len(rest))]
            return "label", first + "".join(map("[{}]{}".format, names, rest)), written
        in_options = [LONG_DNA.findall(option) or SHORT_DNA.findall(option) for option in options]
        if all(len(found) == 1 for found in in_options):
            return "sequence", text, [found[0] for found in in_options]
    return None

"""Builds a suite's questions and references, which overlap neither each other nor earlier suites."""

from dataclasses import asdict

from fullgroup.pipeline.job import Job
from fullgroup.selection.suites.families import draw_from_families
from fullgroup.selection.suites.genomeqa import draw_from_genomeqa
from fullgroup.selection.suites.leakage import SequenceIndex
from fullgroup.selection.suites.settings import FileSuiteSettings, GenomeQASettings, SuiteSettings
from fullgroup.store.data_files import placed_files
from fullgroup.store.records import Row


def main(job: Job[SuiteSettings]) -> None:
    settings, earlier = job.settings.root, job.read("questions")
    references: list[Row] = []
    has_own_ids = False
    if isinstance(settings, FileSuiteSettings):
        from fullgroup.selection.suites.question_file import read_file_suite  # imports SciPy

        paths = placed_files(settings.source, job.inputs)
        questions, leakage, has_own_ids = read_file_suite(settings, paths, earlier)
    else:
        taken = SequenceIndex(job.read("references"), earlier)
        if isinstance(settings, GenomeQASettings):
            questions, references = draw_from_genomeqa(settings, job.inputs, taken)
        else:
            questions, references = draw_from_families(settings, job.inputs, taken)
        leakage = taken.rows(settings.suite)
    job.write("references", references)
    job.write("leakage", leakage, own_ids=settings.suite if has_own_ids else None)
    job.write("questions", map(asdict, questions))

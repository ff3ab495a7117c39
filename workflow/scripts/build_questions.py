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
    if isinstance(settings, FileSuiteSettings):
        from fullgroup.selection.suites.question_file import read_file_suite  # imports SciPy

        questions, leakage = read_file_suite(settings, placed_files(settings.source, job.inputs), earlier)
    else:
        taken = SequenceIndex(job.read("references"), earlier)
        if isinstance(settings, GenomeQASettings):
            questions, references = draw_from_genomeqa(settings, job.inputs, taken)
        else:
            questions, references = draw_from_families(settings, job.inputs, taken)
        leakage = taken.rows(settings.suite)
    job.write("references", references)
    job.write("leakage", leakage)
    job.write("questions", map(asdict, questions))

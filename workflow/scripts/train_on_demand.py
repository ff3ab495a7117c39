"""Trains a selector with one seed, asking the reasoner about the subsets that it draws."""

from fullgroup.models.encoders.embeddings import Embeddings
from fullgroup.pipeline.job import Job
from fullgroup.selection.on_demand.asking import open_asker
from fullgroup.selection.on_demand.selector import DemandRun
from fullgroup.selection.on_demand.settings import CHECKS, DemandSettings, budget
from fullgroup.selection.questions import Question
from fullgroup.training.trackers import tracking


def main(job: Job[DemandSettings]) -> None:
    settings, questions = job.settings, [Question(**row) for row in job.read("questions")]
    encoder = job.model_in("encoder", job.runtime["encoder"])
    run = DemandRun(settings, questions, Embeddings(job.input("embeddings")), encoder)
    expected = budget(settings.arm.most_calls, len(run.train)) + CHECKS * len(run.dev)
    with (
        open_asker(job.read("evidence"), settings.asking, job.model, job.workspace, expected) as asker,
        tracking(job.workspace, settings.name, settings.seed) as send,
    ):
        records = run.fit(asker, job.workspace, send)
    run.save(job.outputs["adapter"])
    for kind, rows in records.items():
        job.write(kind, rows)

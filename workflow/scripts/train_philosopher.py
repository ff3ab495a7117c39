"""Trains one dining arm with one seed: on its policy table, or in `free` mode on generated episodes."""

from fullgroup.dining.players import SeatedPlayer
from fullgroup.dining.settings import PhilosopherSettings
from fullgroup.dining.train_menu import train_on_table
from fullgroup.dining.verdict import warn_of_faults
from fullgroup.pipeline.job import Job
from fullgroup.store.records import read_rows
from fullgroup.training.run import TrainingRun


def main(job: Job[PhilosopherSettings]) -> None:
    settings = job.settings
    warn_of_faults(read_rows(path for path in job.planned.after if "/records/audit/" in path))
    partners = [
        SeatedPlayer(
            one,
            job.model_in(one.model_input, job.runtime["players"][one.name]) if one.model else None,
            job.optional_input(one.adapter_input),
        )
        for one in settings.partners
    ]
    weights, start = job.outputs["weights"], job.optional_input("start")
    run = TrainingRun(settings.name, settings.seed, settings.arm, job.model, job.workspace, weights, start)
    if settings.arm.mode == "menu":
        trained = train_on_table(run, settings, partners)
    else:
        from fullgroup.dining.train_free import EpisodeGRPOTrainer  # TRL is slow to import

        trained = run.train(EpisodeGRPOTrainer(run, settings))
    if trained:
        job.write("training", trained.rows, checkpoints=trained.checkpoints)

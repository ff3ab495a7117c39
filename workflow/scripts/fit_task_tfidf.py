"""Fits the `tfidf` baseline on a task's training prompts, tunes it on dev, and chooses on test."""

from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.tasks.logged import Values
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.tfidf import tfidf_choices


def main(job: Job[NoSettings]) -> None:
    menus, rewards = job.input("menus"), job.input("rewards")
    train, dev, test = (read_menus(menus, split, rewards=rewards) for split in ("train", "dev", "test"))
    values, ids = Values(dev), [row["question_id"] for row in dev]
    choices = tfidf_choices(train, dev, test, lambda picks: values.of(zip(ids, picks, strict=True)))
    job.write("choices", choices)

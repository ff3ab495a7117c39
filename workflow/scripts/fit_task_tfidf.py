"""Fits `tfidf` on a task's training prompts, tunes it on dev, saves it, and chooses on test."""

from fullgroup.pipeline.job import Job, NoSettings
from fullgroup.policies.policy_file import PolicyFile
from fullgroup.store.atomic import atomic
from fullgroup.tasks.logged import Values
from fullgroup.tasks.menus import read_menus
from fullgroup.tasks.on_dev import on_dev
from fullgroup.tasks.prompt_format import file_format, task_reading
from fullgroup.tasks.tfidf import choices_of, fit_tfidf


def main(job: Job[NoSettings]) -> None:
    menus, rewards = job.input("menus"), job.input("rewards")
    train, dev, test = (read_menus(menus, split, rewards=rewards) for split in ("train", "dev", "test"))
    values, ids = Values(dev), [row["question_id"] for row in dev]
    model = fit_tfidf(train, dev, test, lambda picks: values.of(zip(ids, picks, strict=True)))
    task = task_reading(menus)
    saved = PolicyFile(policy="tfidf", prompt_format=file_format(task, train), task=task)
    saved, familiarity = on_dev(saved, train, dev, choices_of(model, train, dev))
    with atomic(job.outputs["adapter"]) as folder:
        folder.mkdir()
        for part in (model, saved, familiarity):
            part.write(folder)
    job.write("choices", choices_of(model, train, test))

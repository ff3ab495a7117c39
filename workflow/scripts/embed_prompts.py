"""Embeds the prompts of a task, or the selector's, for every head that reads them."""

from collections.abc import Iterator

from fullgroup.models.encoders.embeddings import embedding_rows
from fullgroup.models.encoders.text import prompt_text, systems_differ
from fullgroup.pipeline.job import Job
from fullgroup.selection.questions import Question
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.store.records import Row
from fullgroup.tasks.head_menus import worded
from fullgroup.tasks.menus import read_menus
from fullgroup.training.heads.settings import EmbedSettings


def main(job: Job[EmbedSettings]) -> None:
    template, wording = job.settings.template, job.settings.prompt
    if wording:
        prompt = SelectorPrompt(**wording.model_dump(), template=template)
        asked = [row | {"prompt": prompt.messages(Question(**row))} for row in job.read("questions")]
        texts = set(texts_of(asked))
    else:
        tasks = (worded(template, read_menus(menus, "train", "dev", "test")) for menus in job.inputs["menus"])
        texts = {text for rows in tasks for text in texts_of(rows)}
    job.write("embeddings", embedding_rows(texts, job.model, job.workspace))


def texts_of(rows: list[Row]) -> Iterator[str]:
    reads_system = systems_differ(row["prompt"] for row in rows if row["split"] == "train")
    return (prompt_text(row["prompt"], reads_system) for row in rows)

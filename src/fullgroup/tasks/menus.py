"""A task's records, read back as the rows that training and sweeps take."""

import json
from typing import Any

from fullgroup.store.job import Job

JSON_COLUMNS = ("prompt", "tools", "chat_template_kwargs")


def rewards_by_id(job: Job) -> dict[str, list[float]]:
    return {row["question_id"]: row["rewards"] for row in job.read("rewards")}


def read_menus(job: Job, *splits: str) -> list[dict[str, Any]]:
    """Rows as FGPOTrainer takes them; with `rewards`, if those are an input of the job."""
    rows = [
        row | {column: json.loads(row[column]) for column in JSON_COLUMNS if row.get(column)}
        for row in job.read("menus")
        if row["split"] in splits
    ]
    if "rewards" not in job.inputs:
        return rows
    rewards = rewards_by_id(job)
    return [row | {"rewards": rewards[row["question_id"]]} for row in rows]

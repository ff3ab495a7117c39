"""The `tfidf` baseline reads what a selector reads, learns its reward, and is tuned on dev as it is."""

from fullgroup.config.selection import method_name
from fullgroup.pipeline.job import Job
from fullgroup.selection.baseline_settings import SubsetTfidf
from fullgroup.selection.outcome_table import correct_by_question, question_key
from fullgroup.selection.questions import Question
from fullgroup.selection.rewards import reward_table
from fullgroup.selection.selector_prompts import SelectorPrompt
from fullgroup.tasks.tfidf import tfidf_choices


def main(job: Job[SubsetTfidf]) -> None:
    settings, outcomes = job.settings, job.read("outcomes")
    correct, tools = correct_by_question(outcomes), max(row["subset"] for row in outcomes).bit_length()
    prompt = SelectorPrompt(tools, None, tagged=False, bases=settings.bases, most_tools=settings.most_tools)
    subsets = prompt.subsets.subsets
    rows = [prompt.row(Question(**question)) for question in job.read("questions")]
    train, dev, test = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    for row in train:
        row["rewards"] = reward_table(
            correct[question_key(row)], **dict(settings.reward), menu=prompt.subsets
        )

    def dev_score(picks: list[int]) -> tuple[float, int]:
        """Right answers, and among equals fewer tools."""
        right = sum(correct[question_key(row)][pick] for row, pick in zip(dev, picks, strict=True))
        return right, -sum(subsets[pick].bit_count() for pick in picks)

    method = {"arm": method_name("tfidf", settings.library), "library": settings.library}
    chosen = tfidf_choices(train, dev, test, dev_score)
    job.write("choices", [row | method | {"subset": subsets[row["subset"]]} for row in chosen])

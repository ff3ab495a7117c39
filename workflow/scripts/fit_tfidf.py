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
    settings, correct = job.settings, correct_by_question(job.read("outcomes"))
    tools = len(next(iter(correct.values()))).bit_length() - 1
    prompt = SelectorPrompt(tools, None, tagged=False, bases=settings.bases)
    rows = [prompt.row(Question(**question)) for question in job.read("questions")]
    train, dev, test = ([row for row in rows if row["split"] == split] for split in ("train", "dev", "test"))
    for row in train:
        row["rewards"] = reward_table(correct[question_key(row)], **dict(settings.reward))

    def dev_score(picks: list[int]) -> tuple[float, int]:
        """Right answers, and among equals fewer tools."""
        right = sum(correct[question_key(row)][pick] for row, pick in zip(dev, picks, strict=True))
        return right, -sum(map(int.bit_count, picks))

    method = {"arm": method_name("tfidf", settings.library), "library": settings.library}
    job.write("choices", [row | method for row in tfidf_choices(train, dev, test, dev_score)])

"""The subsets that the baselines choose on test, in a library that has no outcome table."""

from fullgroup.config.selection import method_name
from fullgroup.pipeline.job import Job
from fullgroup.progress import progress_bar
from fullgroup.selection.on_demand.asking import open_asker
from fullgroup.selection.on_demand.baselines import search_subsets
from fullgroup.selection.on_demand.settings import SearchSettings, budget
from fullgroup.selection.questions import Question
from fullgroup.subsets import SubsetMenu
from fullgroup.tasks.baselines import baseline_choice


def main(job: Job[SearchSettings]) -> None:
    settings, rows = job.settings, job.read("questions")
    train = [Question(**row) for row in rows if row["split"] == "train"]
    menu, library = SubsetMenu(len(settings.tools), settings.most_tools), settings.library
    most_calls = max(budget(given, len(train)) for given in settings.budgets)
    with (
        open_asker(job.read("evidence"), settings, job.model, job.workspace, most_calls) as asker,
        progress_bar("searching for a fixed subset", most_calls, "call") as bar,
    ):
        calls = asker.calls(train)

        def report() -> None:
            bar.update(calls.made - bar.n)
            job.workspace.note_saved(calls.made, most_calls, "call")

        single, fixed = search_subsets(calls, menu, most_calls, settings.costs, report)
    picks = {"no_tools": 0, "all_tools": menu.whole, "best_single": single, "best_fixed": fixed}
    choices = [
        baseline_choice(row, method_name(name, library), subset) | {"library": library}
        for row in rows
        if row["split"] == "test"
        for name, subset in picks.items()
    ]
    job.write("outcomes", asker.outcomes)
    job.write("choices", choices)

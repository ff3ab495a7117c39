"""How time and memory grow with questions, prompt length and tools, beside the tokens of the tree."""

from typing import Any

from fullgroup.models.prompts.rendering import TokenMenu
from fullgroup.models.scoring.tree import entries_of, tree_size
from measuring import Cost, measure, measure_updates
from outcome_table import packed, table_menus
from subject import Subject
from update import fgpo_trainer


def _show(work: str, menus: list[TokenMenu], cost: Cost) -> None:
    tokens = tree_size([entry for menu in menus for entry in entries_of(*menu)])
    each = 1000 * cost.seconds / tokens
    print(f"| {work} | {tokens} | {cost.seconds:.2f} | {each:.2f} | {cost.gigabytes:.1f} |", flush=True)


def run(subject: Subject, repeats: int) -> None:
    print("\n| Work | Tree tokens | Seconds | ms a token | Peak GB |\n|---|--:|--:|--:|--:|")

    def update(work: str, rows: list[dict[str, Any]]) -> None:
        menus = [subject.renderer.menu(row["prompt"], row["candidates"]) for row in rows]
        _show(f"update, {work}", menus, measure_updates(fgpo_trainer(subject, rows, 1)))

    for count in (3, 30):
        update(f"{count} questions", [subject.selector_row(index) for index in range(count)])
    update("3 questions, 8 tools", [subject.selector_row(index, tools=8) for index in range(3)])
    update("one 4,000-token prompt", [subject.selector_row(tokens=4000)])
    model = subject.load()
    for count in (3, 30):
        menus = table_menus(subject, count)
        cost, _ = measure(
            lambda menus=menus: packed(model, menus, subject.token_budget), 1, warm_up=count == 3
        )
        _show(f"outcome table, {count} questions", menus, cost)

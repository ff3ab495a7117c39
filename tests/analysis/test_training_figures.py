"""A task's arms share their training panels."""

import generated_study
import studies
from fullgroup.analysis.figures.training import task_curves
from fullgroup.analysis.formats import read_csv


def test_each_update_names_its_task(generated):
    studies.run_here(generated, path := f"{generated.root}/tables/task_training.csv")
    tasks = generated_study.with_everything(generated_study.config())["tasks"]
    pairs = {(row["task"], row["arm"]) for row in read_csv(path)}
    assert {("routes", "lou"), ("routes", "max")} <= pairs
    assert all(arm in tasks[task]["arms"] for task, arm in pairs)


def test_no_two_arms_of_a_panel_share_a_colour():
    empty = dict.fromkeys(("entropy", "dead_groups", "menu_mass"))
    rows = [
        {"task": task, "arm": f"_{task}{arm}", "seed": seed, "step": step, "training_reward": arm} | empty
        for task, arms in (("many", 9), ("few", 2))
        for arm in range(arms)
        for seed in (0, 1)
        for step in range(1, arm + 3)
    ]
    axes = task_curves(rows).axes
    assert [panel.get_title() for panel in axes[::3]] == ["many: reward"] * 2 + ["few: reward"]
    drawn = []
    for rewards, last in zip(axes[::3], axes[2::3], strict=True):
        legend = last.get_legend()
        named = {
            h.get_color(): t.get_text() for h, t in zip(legend.legend_handles, legend.texts, strict=True)
        }
        for line in (line for line in rewards.lines if line.get_linestyle() == "-"):
            drawn.append(name := named[line.get_color()])
            assert (line.get_xdata()[-1], line.get_ydata()[-1]) == (1, int(name[-1]))
    assert drawn == [row["arm"] for row in rows if row["step"] == 1]

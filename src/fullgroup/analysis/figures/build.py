"""The job that draws one figure."""

from pathlib import Path

import matplotlib
from pydantic import BaseModel

from fullgroup.analysis.declarations.figures import FIGURES
from fullgroup.analysis.figures import dining, episode, selection, tasks, training
from fullgroup.analysis.figures.drawing import STYLE
from fullgroup.analysis.formats import read_csv
from fullgroup.analysis.lookup import declared_table
from fullgroup.pipeline.planned import PlannedJob
from fullgroup.store.atomic import atomic

_MODULES = {
    "dining": dining,
    "episode": episode,
    "selection": selection,
    "tasks": tasks,
    "training": training,
}
# Without a date or a version, the same table gives the same bytes.
_METADATA = {"png": {"Software": None}, "pdf": {"Creator": None, "Producer": None, "CreationDate": None}}
_MOST_PIXELS = 12_000


class FigureSettings(BaseModel):
    name: str
    confidence: float


def build_figure(job: PlannedJob) -> None:
    settings = FigureSettings.model_validate(job.settings)
    spec = FIGURES[settings.name]
    declared_table(spec.table)  # makes its own columns known
    module, _, function = spec.drawing.partition(".")
    rows = read_csv(job.inputs["table"][0])
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        figure = getattr(_MODULES[module], function)(rows)
        note = f", with {settings.confidence * 100:g}% intervals" if spec.intervals else ""
        figure.suptitle(spec.title + note, x=0.005, ha="left", fontweight="bold")
        dpi = min(130, _MOST_PIXELS // max(figure.get_size_inches()))
        for suffix, path in job.outputs.items():
            with atomic(Path(path)) as temporary:
                figure.savefig(temporary, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
            figure.set_layout_engine("none")  # laid out once, for both files

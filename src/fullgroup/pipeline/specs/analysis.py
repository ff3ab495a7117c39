"""The tables, figures, report and pack of a study, and the records that each one reads."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from fullgroup.analysis.catalog import FIGURES, TABLES
from fullgroup.analysis.settings import FigureSettings, ReportSettings, TableSettings
from fullgroup.analysis.sources import statements, templates
from fullgroup.config.load import validate
from fullgroup.config.stats import Stats
from fullgroup.config.study import Study
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.tables import table_needs
from fullgroup.store.fingerprint import digest
from fullgroup.store.pack import MANIFEST, PACKED_KINDS, Pack, PackSettings, Record, read_pack

PORTABLE = {"study", "seeds", "models", "selection", "dining", "tasks", "stats"}
RESOURCES_OF_A_MODEL: Any = {"billions": True, "endpoint": {"concurrency", "timeout", "retries"}}
Files = dict[str, list[str]]


def open_pack(config: Study) -> tuple[Plan, Pack]:
    """For `--config records=FOLDER`. The pack's own config applies. Only `folders` is the reviewer's."""
    pack = read_pack(Path(str(config.records)).expanduser())
    try:
        packed = validate(pack.config | config.pick("records", "folders"))
    except UserError as error:
        raise UserError(f"{pack.folder / MANIFEST} is from another version of fullgroup: {error}") from None
    return Plan(packed, f"{packed.root.as_posix()}-records"), pack


def packable_records(plan: Plan) -> Iterator[Record]:
    for path, job in sorted(plan.makers.items()):
        kind = next(kind for kind, output in job.outputs.items() if output == path)
        if kind in PACKED_KINDS:
            model = job.settings["model"]["source"] if "model" in job.inputs else None
            yield Record(path.removeprefix(f"{plan.root}/"), kind, job.fingerprint, job.tags, model)


class Results:
    """From the study's own records, or from those of a pack."""

    def __init__(self, plan: Plan, pack: Pack | None) -> None:
        self._plan, self._pack = plan, pack
        self._stats = Stats(**plan.config.stats.model_dump())  # with its defaults set, so that they count
        self.records = pack.records if pack else list(packable_records(plan))
        self.tables = table_needs(plan.config, self.records)
        self.figures = [
            name
            for name, figure in FIGURES.items()
            if figure.table in self.tables and figure.varying not in self.tables[figure.table].constant
        ]
        self.model_records = list({record.model: record for record in self.records if record.model}.values())
        """From these the report takes each model's revision, and what it ran in."""
        self.model_records += [one for needs in self.tables.values() for one in needs.records if one.model]

    def inputs(self, records: Iterable[Record], optional: Iterable[str] = ()) -> Files:
        """A pack's files may be tracked, so they count by checksum, and not by time as inputs would."""
        return {kind: [] for kind in optional} | ({} if self._pack else _by_kind(self._plan.root, records))

    def table_inputs(self, name: str) -> Files:
        if name not in self.tables:
            raise UserError(f"this study has no table {name!r}; it has {', '.join(self.tables)}")
        return self.inputs(self.tables[name].records, self.tables[name].optional)

    def table(self, wildcards: Wildcards) -> Spec:
        needs = self.tables[wildcards.name]
        sql = digest(statements(TABLES[needs.name].sql))
        settings = TableSettings(
            **needs.settings, name=needs.name, sql=sql, context=needs.context, stats=self._stats
        )
        return self._reading(needs.records, settings)

    def figure(self, wildcards: Wildcards) -> Spec:
        return Spec(FigureSettings(name=wildcards.name, confidence=self._stats.confidence))

    def report(self) -> Spec:
        settings = ReportSettings(
            config=_portable(self._plan.config),
            templates=digest(templates()),
            records=len(self.records),
            study_fingerprint=digest([record.fingerprint for record in self.records]),
        )
        return self._reading(self.model_records, settings)

    def pack(self) -> Spec:
        jobs = {record.path: self._plan.job(f"{self._plan.root}/{record.path}") for record in self.records}
        names = {path: [*job.keys, *job.fingerprints] for path, job in jobs.items()}
        settings = PackSettings(config=_portable(self._plan.config), records=self.records)
        return Spec(settings, runtime={"names": names})

    def _reading(self, records: list[Record], settings: TableSettings | ReportSettings) -> Spec:
        if self._pack is None:
            return Spec(settings)
        settings.checksums = digest({record.path: record.sha256 for record in records})
        return Spec(settings, runtime={"packed": _by_kind(self._pack.folder.as_posix(), records)})


def _by_kind(folder: str, records: Iterable[Record]) -> Files:
    paths: Files = {}
    for path, kind in sorted({record.path: record.kind for record in records}.items()):
        paths.setdefault(kind, []).append(f"{folder}/{path}")
    return paths


def _portable(config: Study) -> dict[str, Any]:
    """The config without what belongs to one machine, or only sizes jobs."""
    resources = {"models": {"__all__": RESOURCES_OF_A_MODEL}}
    return config.model_dump(mode="json", include=PORTABLE, exclude=resources)

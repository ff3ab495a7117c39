"""The tables, figures, report and pack of a study, and the records that each one reads."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from fullgroup.analysis.catalog import FIGURES, TABLES
from fullgroup.analysis.declarations.own import not_packed, own_needs
from fullgroup.analysis.own_sql import OwnQuery, read_query
from fullgroup.analysis.settings import FigureSettings, OwnSql, ReportSettings, TableSettings
from fullgroup.analysis.sources import shared_files, statements, templates, without_errors
from fullgroup.config.load import validate
from fullgroup.config.stats import Stats
from fullgroup.config.study import Study
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.tables import table_needs, without_points
from fullgroup.store.fingerprint import digest
from fullgroup.store.pack import MANIFEST, PACKED_KINDS, Pack, PackSettings, Record, read_pack

PORTABLE = {"study", "seeds", "models", "selection", "dining", "tasks", "stats"}
RESOURCES_OF_A_MODEL: Any = {"billions": True, "endpoint": {"concurrency", "timeout", "retries"}}
Files = dict[str, list[str]]


def open_pack(config: Study) -> tuple[Plan, Pack]:
    """For `--config records=FOLDER`. Its config applies, with the reviewer's `folders` and `tables`."""
    pack = read_pack(Path(str(config.records)).expanduser())
    tables = pack.config.get("tables", {}) | config.pick("tables")["tables"]
    try:
        packed = validate(pack.config | config.pick("records", "folders") | {"tables": tables})
    except UserError as error:
        raise UserError(f"{pack.folder / MANIFEST} is from another version of fullgroup: {error}") from None
    return Plan(packed, f"{packed.root.as_posix()}-records"), pack


def packable_records(plan: Plan, kinds: Collection[str] = PACKED_KINDS) -> Iterator[Record]:
    for path, job in sorted(plan.makers.items()):
        kind = next(kind for kind, output in job.outputs.items() if output == path)
        if kind in kinds:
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
        self._own: dict[str, OwnQuery] = {}
        self._unpacked: dict[str, str] = {}
        for name in plan.config.tables:
            try:
                self._add_own(name)
            except UserError as error:
                raise UserError(f"config key tables.{name}: {error}") from None

    def _add_own(self, name: str) -> None:
        if name in TABLES:
            raise UserError("a built-in table has this name")
        query = read_query(given := self._plan.config.tables[name])
        records = self.records if self._pack else packable_records(self._plan, query.kinds)
        needs = own_needs(name, query, without_points(records), self.tables)
        if self._pack and (lacking := not_packed(query, needs)):
            self._unpacked[name] = f"it reads {lacking}, which a pack leaves out"
            if given.file:  # the reviewer's own
                raise UserError(self._unpacked[name])
        else:
            self.tables[name], self._own[name] = needs, query

    def lacking(self, what: str, name: str) -> UserError:
        """For a `table` or `figure` that the study does not have."""
        why = f" ({self._unpacked[name]})" if what == "table" and name in self._unpacked else ""
        names = self.tables if what == "table" else self.figures
        return UserError(f"this study has no {what} {name!r}{why}; it has {', '.join(names)}")

    def inputs(self, records: Iterable[Record], optional: Iterable[str] = ()) -> Files:
        """A pack's files may be tracked, so they count by checksum, and not by time as inputs would."""
        return {kind: [] for kind in optional} | ({} if self._pack else _by_kind(self._plan.root, records))

    def table_inputs(self, name: str) -> Files:
        if name not in self.tables:
            raise self.lacking("table", name)
        return self.inputs(self.tables[name].records, self.tables[name].optional)

    def table(self, wildcards: Wildcards) -> Spec:
        needs = self.tables[wildcards.name]
        own = self._own.get(needs.name)
        sql = digest(without_errors(shared_files(own.shared)) if own else statements(TABLES[needs.name].sql))
        settings = TableSettings(
            **needs.settings, name=needs.name, sql=sql, context=needs.context, stats=self._stats
        )
        if own:
            from fullgroup.analysis.tables import try_own_table  # DuckDB is slow to import

            settings.own = OwnSql(query=own.sql, shared=own.shared)
            try_own_table(settings, {*needs.optional, *(record.kind for record in needs.records)})
        return self._reading(needs.records, settings)

    def figure(self, wildcards: Wildcards) -> Spec:
        return Spec(FigureSettings(name=wildcards.name, confidence=self._stats.confidence))

    def report(self) -> Spec:
        settings = ReportSettings(
            config=_portable(self._plan.config, self._own),
            abouts={name: query.about for name, query in self._own.items()} or None,
            templates=digest(templates()),
            records=len(self.records),
            study_fingerprint=digest([record.fingerprint for record in self.records]),
        )
        return self._reading(self.model_records, settings)

    def pack(self) -> Spec:
        jobs = {record.path: self._plan.job(f"{self._plan.root}/{record.path}") for record in self.records}
        names = {path: [*job.keys, *job.fingerprints] for path, job in jobs.items()}
        settings = PackSettings(config=_portable(self._plan.config, self._own), records=self.records)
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


def _portable(config: Study, own: dict[str, OwnQuery]) -> dict[str, Any]:
    """The config without what belongs to one machine, or only sizes jobs."""
    resources = {"models": {"__all__": RESOURCES_OF_A_MODEL}}
    tables = {"tables": {name: {"sql": query.text} for name, query in own.items()}} if own else {}
    return config.model_dump(mode="json", include=PORTABLE, exclude=resources) | tables

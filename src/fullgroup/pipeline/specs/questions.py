"""The settings of the jobs that fetch data, build each suite's questions and run each tool on them."""

from typing import Any

from fullgroup.config.locations import Location
from fullgroup.config.question_files import QuestionFile
from fullgroup.config.selection import Selection
from fullgroup.config.suites import Family, LabelFile, Layout, Source, Suite
from fullgroup.errors import UserError
from fullgroup.pipeline.plan import Plan, Spec, Wildcards
from fullgroup.pipeline.specs.data import downloads, place
from fullgroup.pipeline.specs.selection import selection_of
from fullgroup.selection.settings import ToolSettings
from fullgroup.selection.suites.settings import (
    FamilyData,
    FamilySuiteSettings,
    FileSuiteSettings,
    GenomeQASettings,
    PlacedLabels,
    PlacedSource,
)
from fullgroup.selection.wording import is_negated
from fullgroup.store.versions.named_files import named_data


def suites_before(selection: Selection, suite: str) -> list[str]:
    """Those that a suite keeps clear of: suites with given questions first, then those of train and dev."""
    fixed = sorted(name for name, other in selection.suites.items() if other.loader == "genomeqa")
    leading = list(dict.fromkeys([*fixed, *selection.suites_with("train"), *selection.suites_with("dev")]))
    return leading[: leading.index(suite)] if suite in leading else leading


def suite_data(selection: Selection, name: str) -> list[Location]:
    suite, found = selection.suites[name], list[Source]()
    for family in (selection.families[family] for family in sorted(suite.families)):
        asked = suite.loader == "families"
        found += [*family.source, *family.references] if asked else family.references or family.source
    return [*found, *filter(None, [suite.source, *(source.label_file for source in found)])]


def tool_data(selection: Selection, tool: str) -> list[Location]:
    maxent = selection.tools.splice.maxent
    own = {
        "motifs": selection.tools.motifs.files,
        "splice": [maxent.donor, maxent.acceptor] if maxent else [],
    }
    return list(own.get(tool, ()))


def data_download(plan: Plan, wildcards: Wildcards) -> Spec:
    locations: list[Location] = [one for task in plan.config.tasks.values() for one in task.source]
    if selection := plan.config.selection:
        locations += [one for suite in selection.suites for one in suite_data(selection, suite)]
        locations += [*tool_data(selection, "motifs"), *tool_data(selection, "splice")]
    return Spec(downloads(locations)[wildcards.source])


def _sources(sources: list[Source]) -> list[PlacedSource]:
    placed = []
    for source in sources:
        own = source.pick(*Layout.model_fields)
        if labels := source.label_file:
            own["label_file"] = PlacedLabels(**labels.pick(*LabelFile.model_fields), place=place(labels))
        placed.append(PlacedSource(**own, place=place(source)))
    return placed


def _family(family: Family, asked: bool) -> FamilyData:
    used = family.pick("reference_size", "labels", "crop", "drop_shorter")
    if not asked:
        return FamilyData(**used, references=_sources(family.references or family.source))
    used |= family.pick("shapes", "question", "sequence_question", "options")
    return FamilyData(**used, source=_sources(family.source), references=_sources(family.references))


def questions(plan: Plan, wildcards: Wildcards) -> Spec:
    selection = selection_of(plan.config)
    suite = selection.suites[wildcards.suite]
    tags = {"section": "selection", "suite": wildcards.suite}
    if suite.loader == "file":
        return Spec(file_suite(wildcards.suite, suite), tags=tags)
    families = {n: _family(selection.families[n], suite.loader == "families") for n in sorted(suite.families)}
    used = suite.pick("seed", "test_draw", "questions") | {"suite": wildcards.suite, "families": families}
    settings = FamilySuiteSettings(**used)
    if suite.source is not None:
        own = suite.pick("subtasks", "crop", "answer_format")
        settings = GenomeQASettings(**used, **own, source=place(suite.source))
    return Spec(settings, tags=tags)


def file_suite(name: str, suite: Suite) -> FileSuiteSettings:
    assert suite.source is not None
    return FileSuiteSettings(
        suite=name,
        **suite.pick("seed", "questions"),
        source=place(suite.source),
        file=QuestionFile(**suite.pick(*QuestionFile.model_fields)),
        is_numeric=suite.grader == "numeric",
    )


def tool_run(plan: Plan, wildcards: Wildcards) -> Spec:
    selection, tool = selection_of(plan.config), wildcards.tool
    tools = selection.tools
    settings = ToolSettings(tool=tool, options=_tool_options(selection, tool))
    tags = {"section": "selection", "suite": wildcards.suite, "tool": tool}
    suite = selection.suites[wildcards.suite]
    families = (selection.families[name] for name in suite.families)
    wordings = [text for family in families for text in (family.question, family.sequence_question)]
    # Only these can ask for an odd one out.
    parts = ["grader.verdict"] * (suite.loader == "genomeqa" or any(map(is_negated, wordings)))
    if own := tools.own.get(tool):
        if data := named_data(own.function, own.settings):
            settings.data = data
        return Spec(settings, tags, ["tool.own", *parts], [own.function])
    has_encoder = tool == "expert" and tools.expert.encoder
    return Spec(settings, tags, [f"tool.{tool}", *parts, *(["tool.encoder"] if has_encoder else [])])


def _tool_options(selection: Selection, tool: str) -> dict[str, Any]:
    tools = selection.tools
    if tool in tools.own:
        return tools.own[tool].pick("function", "settings")
    options = {} if tool == "composition" else getattr(tools, tool).model_dump(mode="json")
    if tool == "motifs":
        options["files"] = [_dumped(location) for location in tools.motifs.files]
    if tool == "splice":
        if tables := tools.splice.maxent:
            options["maxent"] = {"donor": _dumped(tables.donor), "acceptor": _dumped(tables.acceptor)}
        else:
            _require_splice_sites(selection)
    return options | {"brief": tools.report == "brief"}


def _dumped(location: Location) -> object:
    return place(location).model_dump(exclude_unset=True)


def _require_splice_sites(selection: Selection) -> None:
    """Where the config lists every label, a splice model that cannot be fitted is refused at once."""
    suite, splice = selection.suites_with("train")[0], selection.tools.splice
    labels = [selection.families[family].labels for family in selection.suites[suite].families]
    for label in (splice.donor_label, splice.acceptor_label):
        if all(named and label not in named.values() for named in labels):
            raise UserError(
                f"config key selection.tools.splice: no family of the suite {suite!r} has the label "
                f"{label!r} to fit on; add one, give `maxent` tables, or take `splice` out of the library"
            )

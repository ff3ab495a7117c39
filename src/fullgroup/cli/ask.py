"""Answer a question with a finished study's selector, tools and reasoner.

With --options, each sequence is asked about in turn. Without, the sequences are the options.
A study whose questions came from a file takes no sequence, and without --options answers in words.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fullgroup.cli.study import add_study_arguments, load_plan
from fullgroup.errors import UserError, suggest
from fullgroup.selection.questions import Question
from fullgroup.selection.wording import LETTERS
from fullgroup.subsets import members

if TYPE_CHECKING:
    from fullgroup.pipeline.plan import Plan
    from fullgroup.pipeline.planned import PlannedJob
    from fullgroup.store.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--question", required=True, help="the wording, without the sequence")
    parser.add_argument("--options", nargs="+", default=[], metavar="LABEL")
    given = parser.add_mutually_exclusive_group()
    given.add_argument("--sequence", nargs="+", metavar="BASES")
    given.add_argument("--fasta", type=Path, metavar="FILE")
    parser.add_argument("--family", help="whose references the tools use; default: found from the question")
    parser.add_argument("--arm", help="default: fgpo, or else the first")
    parser.add_argument("--seed", type=int, help="default: the arm's first")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    add_study_arguments(parser)


def run(args: argparse.Namespace) -> int:
    plan = load_plan(args)
    selection = plan.config.selection
    if selection is None or not selection.arms:
        raise UserError(f"the study {plan.config.study!r} trains no tool selector")
    name = args.arm or ("fgpo" if "fgpo" in selection.arms else min(selection.arms))
    if name not in selection.arms:
        raise UserError(f"unknown arm {name!r}; {suggest(name, selection.arms)}")
    arm = selection.arms[name]
    seeds = plan.config.seeds_of(arm)
    if args.seed is not None and args.seed not in seeds:
        raise UserError(f"{name} was trained with the seeds {seeds}, not {args.seed}")

    if arm.grid:
        name = _picked_point(plan, name)
    seed = seeds[0] if args.seed is None else args.seed
    _require_current(plan, plan.record("checkpoints", name, f"seed{seed}"))
    selector = plan.job(plan.record("choices", "selection", "test", name, f"seed{seed}"))
    if selection.is_about_dna != bool(args.sequence or args.fasta):
        needs = "give --sequence or --fasta" if selection.is_about_dna else "leave out --sequence and --fasta"
        raise UserError(
            f"this study's questions are {'' if selection.is_about_dna else 'not '}about DNA; {needs}"
        )
    in_words = selection.suites_with("train")[0], args.family or "all"
    suite, family = _family(plan, args) if selection.is_about_dna else in_words
    questions = _questions(args, suite, family)
    library = selection.all_libraries()[arm.library]
    tools = {tool: _job(plan, "run_tool", suite=suite, tool=tool) for tool in library}
    answering = "enumerate_outcomes" if selection.has_table(arm.library) else "answer_choices"
    reasoner = _job(plan, answering, reasoner=selection.reasoner)
    with tempfile.TemporaryDirectory() as scratch:
        results = _answer(questions, selector, tools, reasoner, Path(scratch))
    if args.json:
        print("\n".join(map(json.dumps, results)))
    else:
        print("\n\n".join(_describe(result, selection.is_about_dna) for result in results))
    return 0


def _answer(
    questions: list[Question],
    selector: "PlannedJob",
    tools: "dict[str, PlannedJob]",
    reasoner: "PlannedJob",
    scratch: Path,
) -> list[dict[str, Any]]:
    """With the study's own settings and cache, and no trace in its work folders."""
    from fullgroup.pipeline.job import Job
    from fullgroup.selection.reasoner import answer_cases
    from fullgroup.selection.settings import ReasonerSettings
    from fullgroup.store.workspace import Workspace

    workspace = Workspace(scratch, selector.cache, selector.compute)
    choices = _choices(questions, selector, workspace)
    evidence = _evidence(questions, [choice["subset"] for choice in choices], tools, workspace)
    job = Job(reasoner, ReasonerSettings)
    answers = answer_cases(list(zip(questions, evidence, strict=True)), job.settings, job.model, workspace)
    return [
        {
            "id": question.question_id,
            "family": question.family,
            "arm": selector.tags["arm"],
            "seed": selector.tags["seed"],
            "step": choice["step"],
            "tools": list(found),
            "tools_probability": max(choice["probabilities"]),
            "evidence": found,
            "answer_index": answer.option,
            "answer": answer.text if answer.option is None else question.options[answer.option],
            "answer_probability": answer.probability,
        }
        for question, choice, found, answer in zip(questions, choices, evidence, answers, strict=True)
    ]


def _choices(
    questions: list[Question], selector: "PlannedJob", workspace: "Workspace"
) -> list[dict[str, Any]]:
    from fullgroup.pipeline.job import Job
    from fullgroup.policies.calibration import tempered
    from fullgroup.policies.head_ranker import HeadRanker
    from fullgroup.selection.selector_prompts import SelectorPrompt
    from fullgroup.store.records import read_rows
    from fullgroup.training.checkpoints import selected_step
    from fullgroup.training.settings import EvalSettings, PromptSettings

    run = PromptSettings(**selector.settings)
    prompt, encoder = SelectorPrompt.of(run), selector.runtime.get("encoder")
    if encoder:  # it has no menu
        rows = [{"prompt": prompt.messages(question), "candidates": None} for question in questions]
    else:
        rows = list(map(prompt.row, questions))
    if "adapter" in selector.outputs:
        step, found = selected_step(read_rows([selector.outputs["checkpoints"]])), []
        head = HeadRanker(Path(selector.outputs["adapter"]), 1, encoder or selector.settings["model"])
        for scored in head.scores(rows):
            reply = (scored.candidates or prompt.menu)[scored.log_q.argmax()]
            subset = sum(1 << int(slot) for slot in re.findall(r"\d+", reply))
            found.append(
                {"step": step, "subset": subset, "probabilities": tempered(scored.log_q, 1).tolist()}
            )
        return found
    from fullgroup.training.sweep import Checkpoints

    test = Job(selector, EvalSettings)
    checkpoints = Checkpoints(test.settings, test.model, workspace, test.input("weights"))
    return list(checkpoints.scored([selected_step(test.read("checkpoints"))], rows))


def _evidence(
    questions: list[Question], subsets: list[int], tools: "dict[str, PlannedJob]", workspace: "Workspace"
) -> list[dict[str, list[str]]]:
    """Each question's entries, by chosen tool. The questions share one wording and family."""
    from fullgroup.pipeline.job import Job
    from fullgroup.selection.settings import ToolSettings
    from fullgroup.selection.tools.base import ToolContext
    from fullgroup.selection.tools.run import consult_tool

    evidence: list[dict[str, list[str]]] = [{} for _ in questions]
    for name, planned in tools.items():
        wanting = [index for index, subset in enumerate(subsets) if name in members(subset, list(tools))]
        if sequences := [sequence for index in wanting for sequence in questions[index].subjects]:
            job = Job(planned, ToolSettings)
            encoder = job.model if "model" in job.inputs else None
            context = ToolContext(
                job.settings.options, job.read("references"), job.inputs, workspace, encoder
            )
            entries = iter(consult_tool(name, context, questions[0].family, questions[0].text, sequences))
            for index in wanting:
                evidence[index][name] = [next(entries) for _ in questions[index].subjects]
    return evidence


def _job(plan: "Plan", rule: str, **tags: Any) -> "PlannedJob":
    return next(job for job in plan.jobs.values() if job.rule == rule and tags.items() <= job.tags.items())


def _picked_point(plan: "Plan", arm: str) -> str:
    from fullgroup.store.records import read_rows

    _require_current(plan, plan.record("grid", arm))
    return next(row["point"] for row in read_rows([plan.record("grid", arm)]) if row["picked"])


def _require_current(plan: "Plan", record: str) -> None:
    from fullgroup.pipeline.status import due_jobs

    if not Path(record).exists():
        raise UserError(f"the study is not finished: {record} is missing; run snakemake first")
    if due_jobs(plan, [record]):
        raise UserError(f"{record} was made with other settings or code; run snakemake first")


def _family(plan: "Plan", args: argparse.Namespace) -> tuple[str, str]:
    """A suite and family: the one named, or else the one with this wording, or with these labels."""
    from fullgroup.store.records import read_rows

    selection = plan.config.selection
    assert selection is not None
    homes: dict[str, str] = {}
    labels = defaultdict(set)
    for suite in dict.fromkeys([*selection.suites_with("train"), *sorted(selection.suites)]):
        for row in read_rows([plan.record("references", suite)]):
            homes.setdefault(row["family"], suite)
            labels[row["family"]].add(row["label"].casefold())
    if args.family:
        if args.family not in homes:
            raise UserError(f"unknown family {args.family!r}; {suggest(args.family, homes)}")
        return homes[args.family], args.family
    options = {option.casefold() for option in args.options}
    worded = [name for name, family in selection.families.items() if family.question == args.question.strip()]
    for matches in ([name for name in worded if name in homes], [n for n in homes if options & labels[n]]):
        if len(matches) == 1:
            return homes[matches[0]], matches[0]
    raise UserError(
        f"cannot tell which family this question is of; give --family, one of {', '.join(sorted(homes))}"
    )


def _questions(args: argparse.Namespace, suite: str, family: str) -> list[Question]:
    from fullgroup.readers.sequences import clean_sequence, read_fasta

    if not (args.fasta or args.sequence or args.options):
        return [Question(suite, "ask", "1", family, "free", args.question, [], [], -1)]
    if args.fasta:
        named = [(record.id, record.sequence) for record in read_fasta(args.fasta)]
    else:
        named = [
            (str(n), clean_sequence(text, where=f"sequence {n}"))
            for n, text in enumerate(args.sequence or (), 1)
        ]
    options = args.options or [name for name, _ in named]
    if not 2 <= len(set(options)) == len(options) <= len(LETTERS):
        raise UserError(
            f"give 2 to {len(LETTERS)} different --options, or as many sequences to choose between"
        )
    # The answer is not known, and nothing that answers a question reads it.
    if not named:
        return [Question(suite, "ask", "1", family, "label", args.question, [], options, -1)]
    if args.options:
        return [
            Question(suite, "ask", n, family, "label", args.question, [bases], options, -1)
            for n, bases in named
        ]
    return [
        Question(suite, "ask", "1", family, "sequence", args.question, [b for _, b in named], options, -1)
    ]


def _describe(result: dict[str, Any], is_dna: bool) -> str:
    tools = ", ".join(result["tools"]) or "none"
    how_sure = "" if (share := result["answer_probability"]) is None else f" (probability {share:.2f})"
    lines = [
        *[f"Sequence {result['id']} (family {result['family']})"] * is_dna,
        f"Tools:  {tools} ({result['arm']}, probability {result['tools_probability']:.2f})",
        *(f"  {tool}: {entry}" for tool, entries in result["evidence"].items() for entry in entries if entry),
        f"Answer: {result['answer'] or 'the reasoner named no option'}{how_sure}",
    ]
    return "\n".join(lines)

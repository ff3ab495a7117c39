"""The tool-selection study's tables, in the report's order."""

from dataclasses import replace

from fullgroup.analysis.columns import Column
from fullgroup.analysis.declarations.selection_study import SelectionStudy, sides
from fullgroup.analysis.declarations.table import (
    TESTED,
    Needs,
    Pair,
    Table,
    decision_table,
    pick,
    training_tables,
)
from fullgroup.config.selection import CEILINGS, MAIN, method_name


def _tested(study: SelectionStudy) -> Needs | None:
    """The leading FGPO arm against all else, and the other leading arms against the main baselines."""
    arms, pairs = study.arms, []
    for name in arms.leaders:
        arm = arms.all[name]
        roles = study.baselines(arm.library)
        if arm.objective != "fgpo" and not arm.is_on_demand:
            roles = [role for role in roles if role in ("no_tools", "best_fixed", "tfidf")]
        others = [method_name(role, arm.library) for role in roles]
        if arm.objective == "fgpo":
            others += [other for other in arms.having(arms.leaders, library=arm.library) if other != name]
        pairs += [arms.pair(name, other, way) for way in sorted(arm.decoding) for other in others]
    pairs.sort(key=lambda pair: arms.all[pair["method"]].objective != "fgpo")
    return study.compared(pairs, every_reasoner=True)


def _comparisons(study: SelectionStudy) -> Needs | None:
    listed = sorted(study.selection.comparisons.items())
    return study.compared(
        [study.arms.pair(one, other) | {"comparison": title} for title, (one, other) in listed]
    )


def _published(study: SelectionStudy) -> Needs | None:
    """What stands under each heading of the paper's main table, which decodes by free generation."""
    if MAIN not in study.tabled:
        return None
    arms = study.arms
    leaders = arms.having(arms.leaders, library=MAIN, outcomes="table")
    found = {role: [role] for role in ("no_tools", "random", "all_tools", *CEILINGS)}
    found["described"] = arms.having(library=MAIN, objective="untrained", tool_names="described")
    found |= {goal: arms.having(leaders, objective=goal) for goal in ("sft", "dpo", "grpo", "fgpo")}
    found["grpo"] = arms.having(found["grpo"], mode="free") or found["grpo"]
    headings = [
        {"heading": heading, "method": names[0], "decoding": arms.decoding(names[0], "free")}
        for heading, names in found.items()
        if names
    ]
    return study.scored([row["method"] for row in headings], headings=headings)


def _transfer(study: SelectionStudy) -> Needs | None:
    arms = study.arms
    if len(study.selection.reasoners) == len(study.selection.suites_with("test")) == 1:
        return None
    pairs = [arms.pair(n, "no_tools", arms.decoding(n)) for n in arms.having(arms.leaders, library=MAIN)]
    pairs += [arms.pair(name, "no_tools") for name in ("all_tools", "best_fixed")]
    return study.compared(pairs, every_reasoner=True)


def _estimator_reward(study: SelectionStudy) -> Needs | None:
    """For each reward and mode of GRPO, the arms that are nearest to their objective's leading one."""
    arms, pairs = study.arms, []
    for reward in ("parsimony", "differential"):
        among = arms.leaders_first(arms.having(library=MAIN, reward=reward, outcomes="table"))
        exact = arms.having(among, objective="fgpo")
        for mode in ("menu", "free"):
            sampled = arms.having(among, objective="grpo", mode=mode)
            if exact and sampled:
                one, other = (arms.nearest(arms.leader_of[side[0]], side) for side in (exact, sampled))
                change = arms.change(one, other, apart_from=("objective",))
                pairs.append(arms.pair(one, other) | {"reward": reward, "mode": mode, "change": change})
    return study.compared(pairs) if len({pair["reward"] for pair in pairs}) > 1 else None


def _regime(study: SelectionStudy) -> Needs | None:
    """Each library's leading FGPO arm, and the GRPO arm that comes nearest to its reasoner calls."""
    arms, pairs = study.arms, []
    if (counts := study.selection.suites[study.selection.suites_with("train")[0]].questions) is None:
        return None
    questions = counts.train

    def calls(name: str) -> int:
        arm = arms.all[name]
        seen = min(questions, arm.train_questions or questions)
        if arm.objective == "grpo":
            seen = arm.steps * arm.batch_size if arm.steps else arm.epochs * seen
        return seen * study.rewards_used(name)

    for exact in filter(arms.has_one_budget, arms.having(arms.leaders, objective="fgpo")):
        library = arms.all[exact].library
        sampled = arms.leaders_first(arms.having(objective="grpo", library=library))
        if gaps := {name: abs(calls(name) - calls(exact)) for name in sampled if arms.has_one_budget(name)}:
            pairs.append(arms.pair(exact, min(gaps, key=gaps.__getitem__)) | {"library": library})
    if len({study.library_size(pair["library"]) for pair in pairs}) < 2 or not (own := study.compared(pairs)):
        return None
    budget = study.calls(sides(pairs))
    return replace(own, records=own.records + budget.records, context=own.context | budget.context)


def _coverage(study: SelectionStudy) -> Needs | None:
    arms = study.arms
    if not (names := list(filter(arms.has_one_budget, arms.having(objective="k_subset", library=MAIN)))):
        return None
    if whole := arms.having(objective="fgpo", library=MAIN):
        names.append(arms.nearest(arms.leader_of[names[0]], arms.leaders_first(whole)))
    way = arms.decoding(names[0])
    draws = [{"method": n, "decoding": arms.decoding(n, way), "k": study.rewards_used(n)} for n in names]
    return study.scored(names, draws=draws)


def _sensitivity(study: SelectionStudy) -> Needs | None:
    arms = study.arms
    pairs = [(name, arms.leader_of[name]) for name in arms.all]
    variants = [pair for pair in pairs if arms.change(*pair, apart_from=("k",))]
    return study.compared([arms.pair(*pair) | {"change": arms.change(*pair)} for pair in variants])


def _dead_groups(study: SelectionStudy) -> Needs:
    parsimony = {"reward": "parsimony", "weight": study.selection.reward.parsimony}
    differential = {"reward": "differential", "weight": study.selection.reward.format}
    policy: dict[str, object] = {"method": "uniform policy", "library": MAIN, "decoding": ""}
    policy |= {"is_uniform": True, "samples_q": False}
    policies, names = (
        [policy | parsimony, policy | differential] * (MAIN in study.tabled),
        study.arms.having(outcomes="table"),
    )
    for name, arm in ((name, study.arms.all[name]) for name in names):
        policy = {"method": name, "library": arm.library, "decoding": study.arms.decoding(name, "argmax")}
        policy |= {"is_uniform": False, "samples_q": (arm.objective, arm.mode) == ("grpo", "menu")}
        own = {} if arm.parsimony is None else {"weight": arm.parsimony}
        policies += [policy | parsimony | own, policy | differential]
    records = study.outcomes(library={row["library"] for row in policies}) + study.choices(names)
    return Needs(records, {"policies": policies, "library_tools": study.tools}, optional=("choices",))


def _routing_subsets(study: SelectionStudy) -> Needs:
    context = {"methods": study.method_rows(study.arms.all), "library_tools": study.tools}
    return Needs(study.choices(study.arms.all), context)


def _library_size(study: SelectionStudy) -> Needs:
    whole = [name for name in study.tabled if not study.selection.menu(name).most]
    tools = [tool for tool in study.tools if tool["library"] in whole]
    return Needs(study.outcomes(library=whole), {"library_tools": tools})


def _tools_alone(study: SelectionStudy) -> Needs | None:
    verdicts = pick(study.records, "verdicts", suite=study.selection.suites_with("test"))
    return Needs(verdicts) if study.selection.is_about_dna else None


def _oracle_by_luck(study: SelectionStudy) -> Needs | None:
    pair = Pair(pair=0, method="real", against="shuffled", decoding="", against_decoding="")
    outcomes = study.outcomes(library=MAIN, evidence=("real", "shuffled"))
    return Needs(outcomes, {"pairs": [pair]}) if study.selection.shuffled_evidence else None


def _replies(study: SelectionStudy) -> Needs:
    writers = [name for name, reasoner in study.selection.reasoners.items() if reasoner.answer == "letter"]
    return Needs(pick(study.records, "outcomes", reasoner=writers, evidence="real"))


TABLES: list[Table[SelectionStudy]] = [
    Table(
        "selection_accuracy",
        "Accuracy",
        "How often the reasoner is right on test questions with the tools that each method picks.",
        "suite reasoner method kind decoding accuracy ci_low ci_high tools parse_rate seeds questions",
        lambda study: study.scored(study.methods, every_reasoner=True),
        inference="rates",
    ),
    Table(
        "reasoner_replies",
        "Replies that are no answers",
        "Each counts as not right. An endpoint's name for the model that answered stands beside them.",
        "suite reasoner split replies cut_off_rate filtered_rate malformed_call_rate no_option_rate "
        "answered_by",
        _replies,
        exists_if="a reasoner generates its answers",
    ),
    Table(
        "selection_comparisons",
        "Planned comparisons",
        "The comparisons that the config lists, corrected within each suite.",
        f"suite comparison method against decoding accuracy against_accuracy {TESTED} seeds questions",
        _comparisons,
        inference="rate_differences",
        sql="estimator_reward",
        exists_if="`comparisons`",
    ),
    Table(
        "selection_tests",
        "Are the differences real?",
        "Differences in accuracy on the same questions, corrected within each suite and reasoner.",
        f"suite reasoner method against decoding {TESTED} seeds questions",
        _tested,
        inference="rate_differences",
        exists_if="there is an arm",
    ),
    Table(
        "selection_mcnemar",
        "McNemar tests, seed by seed",
        "The same comparisons as exact tests of single runs, corrected within each suite, reasoner and seed.",
        "suite reasoner method against decoding seed only_method only_against questions p_value p_holm",
        _tested,
        inference="mcnemar_tests",
        exists_if="there is an arm",
    ),
    Table(
        "selection_published",
        "Beside the paper",
        "Rows marked as the paper's are quoted from arXiv 2609.10221, one run each, and were "
        "not measured here. "
        "They compare with this study's only if the models and the data are the same.",
        "source suite reasoner no_tools random all_tools described sft dpo grpo fgpo "
        "best_fixed_on_test oracle",
        _published,
        exists_if="the main library has an outcome table",
    ),
    Table(
        "transfer",
        "Transfer",
        "The same choices under every reasoner and suite, each against that reasoner with no tools.",
        f"suite reasoner method decoding accuracy {TESTED}",
        _transfer,
        inference="rate_differences",
        exists_if="several reasoners or test suites",
    ),
    Table(
        "estimator_reward",
        "Estimator × reward",
        "The exact objective against the sampled one, in each of its modes, under the same reward.",
        f"suite reward mode method against accuracy against_accuracy {TESTED} change",
        _estimator_reward,
        inference="rate_differences",
        exists_if="FGPO and GRPO under both rewards",
    ),
    Table(
        "regime",
        "Library size and budget",
        "For each library, FGPO against the GRPO arm that comes nearest to it in reasoner calls.",
        "suite library tools_in_library method against table_calls on_demand_calls accuracy against_accuracy "
        f"{TESTED}",
        _regime,
        inference="rate_differences",
        exists_if="FGPO and GRPO on libraries of several sizes",
    ),
    Table(
        "coverage",
        "Coverage",
        "Accuracy of the checkpoint chosen on dev, against how many subsets an update sees.",
        "suite k method decoding accuracy ci_low ci_high tools seeds",
        _coverage,
        inference="rates",
        exists_if="a `k_subset` arm",
    ),
    Table(
        "sensitivity",
        "Sensitivity",
        "Each variant against the leading arm of its objective.",
        f"suite method against change accuracy against_accuracy {TESTED} tools",
        _sensitivity,
        inference="rate_differences",
        exists_if="an arm has a variant",
    ),
    Table(
        "dead_groups",
        "Dead groups",
        "The chance that G samples from a policy all earn the same reward, on test questions.",
        "suite method reward group_size dead_groups",
        _dead_groups,
        exists_if="there is an outcome table",
    ),
    *training_tables("selection"),
    Table(
        "routing_tools",
        "Routing",
        "How often each arm calls each tool, by family of question.",
        "suite method decoding family tool call_rate",
        lambda study: study.scored(study.arms.all, library_tools=study.tools),
        exists_if="there is an arm",
    ),
    Table(
        "routing_subsets",
        "Subsets chosen",
        "The subsets that each arm chose, and always the empty one, with the policy's mass on each.",
        "suite method decoding subset subset_tools share probability mass",
        _routing_subsets,
        exists_if="there is an arm",
    ),
    Table(
        "family_accuracy",
        "Accuracy by family",
        "Under the training reasoner.",
        "suite family method decoding accuracy tools questions",
        lambda study: study.scored(study.without_variants),
    ),
    Table(
        "tools_alone",
        "Tools alone",
        "Each tool's own answer with no language model, which shows how much the reasoner adds.",
        "suite family tool accuracy answered chance questions",
        _tools_alone,
        exists_if="the questions are about DNA",
    ),
    Table(
        "cost",
        "Cost of answering",
        "Tools and prompt tokens for each test question, under the training reasoner.",
        "suite library method decoding accuracy tools tool_cost input_tokens",
        lambda study: study.scored(study.without_variants, library_tools=study.tools),
    ),
    decision_table("selection", "suite"),
    Table(
        "reasoner_calls",
        "Cost of training",
        "Reasoner calls for all outcomes at once, against asking for each reward when it is needed.",
        "method tools_in_library train_questions updates table_calls on_demand_calls",
        lambda study: study.calls(study.trained),
        exists_if="there is a trained arm",
    ),
    Table(
        "selection_calls",
        "Calls made",
        "The distinct prompts that each reasoner answered. A tool with nothing to say changes no prompt.",
        "reasoner library suite split asked_for outcomes calls",
        lambda study: Needs(pick(study.records, "outcomes")),
        new_columns={
            "asked_for": Column(str, "What the calls were made for."),
            "outcomes": Column(int, "Pairs of a question and a subset."),
        },
    ),
    Table(
        "on_demand_calls",
        "Calls made on demand",
        "What each run asked the reasoner while it trained, and to pick its checkpoint.",
        "arm seed updates calls dev_calls",
        lambda study: Needs(pick(study.records, "training", arm=study.arms.having(outcomes="on_demand"))),
        new_columns={"dev_calls": Column(int, "Those for the checkpoints' choices on dev.")},
        exists_if="`outcomes: on_demand`",
    ),
    Table(
        "library_ablation",
        "Without each tool",
        "Both ceilings when one tool is taken out of the library.",
        "suite library removed_tool best_fixed_on_test oracle questions",
        lambda study: Needs(study.outcomes(library=study.tabled), {"library_tools": study.tools}),
        exists_if="there is an outcome table",
    ),
    Table(
        "library_size",
        "Smaller libraries",
        "What a choice can change, averaged over all ways to keep that many tools.",
        "suite library tools_kept unchanged best_fixed_on_test oracle",
        _library_size,
        exists_if="every subset of a library is enumerated",
    ),
    Table(
        "oracle_by_luck",
        "Oracle by luck",
        "The oracle with evidence shuffled between questions: the headroom that is only having many tries.",
        "suite no_tools shuffled_oracle oracle difference ci_low ci_high p_value questions",
        _oracle_by_luck,
        inference="rate_differences",
        exists_if="`shuffled_evidence`",
    ),
    Table(
        "leakage",
        "Leakage",
        "What was removed so that the splits and the tools' reference sets stay apart.",
        "suite family split reason removed",
        lambda study: Needs(pick(study.records, "leakage")),
    ),
]

# A table or figure that the study lacks. Snakemake alone would say that no rule makes it, and name no other.

import os

from fullgroup.pipeline.binding import explained

SHOWN = {what: [] for what in ("table", "figure")}
for shown in study.plan.jobs.values():
    SHOWN.get(shown.rule, []).append(shown.settings.get("name"))


def refusing(what, pattern, catalog):
    def refuse(wildcards):
        path = pattern.format(**wildcards)
        makers = sum(one.is_producer(path) for one in workflow.rules)
        if makers > 1 + (wildcards.name in catalog) or (
            os.path.exists(path) and wildcards.name not in catalog
        ):
            return f"{path}.absent"  # it is a user's own, and a missing input makes Snakemake pass this rule over
        with explained():
            raise study.results.lacking(what, wildcards.name)

    return refuse


for what, catalog in ("table", {*TABLES, *study.config.tables}), ("figure", FIGURES):
    forms = {"file": (f"{ROOT}/{what}s/{{name}}.{{suffix}}", catalog)}
    for form, (pattern, known) in (
        forms | ({"target": (f"{what}_{{name}}", ())} if study.config.records else {})
    ).items():

        rule:
            name:
                f"no_such_{what}_{form}"
            input:
                refusing(what, pattern, known),
            output:
                pattern,
            wildcard_constraints:
                name=rf"(?!(?:{one_of(SHOWN[what])})(?:\.\w+)?$)[^/]+",
                suffix="csv|md|tex|png|pdf",
            localrule: True

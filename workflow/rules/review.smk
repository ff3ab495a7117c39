# With `--config records=FOLDER`, only analysis runs, on that pack.

study.read(rules, lambda: [rules.report.output.html])
study.freeze()

# Short targets, such as table_selection_accuracy, for a reviewer who does not know the study's name.
for shown in study.plan.jobs.values():
    if shown.rule in ("table", "figure"):

        rule:
            name:
                f"{shown.rule}_{shown.settings['name']}"
            input:
                shown.name,
            localrule: True

# The settings to try on dev for each arm of cpu.yaml. These targets read no test data:
#
#   snakemake results/cpu/tables/{selection,dining}_grid.md --configfile config/cpu.yaml config/cpu_tuning.yaml
#
# Only some of its points were run. Those that cpu.yaml takes were the best of them.
seeds: [0]

selection:
  arms:
    fgpo_constrained: {learning_rate: &two [3.0e-4, 1.0e-3]}
    grpo_constrained: {learning_rate: *two, group_size: [6, 16], entropy_bonus: [0.15, 0.6]}
    sft: {learning_rate: *two, sft_target: [best, softmax]}
    fgpo_bases: null # takes the settings of fgpo_constrained
    fgpo: &on_another_seed {learning_rate: &rates [3.0e-4, 1.0e-3, 3.0e-3], seeds: [3]}
    grpo: *on_another_seed
    fgpo_differential: *on_another_seed
    grpo_differential: *on_another_seed
    k4: {learning_rate: *rates}
  comparisons: null

dining:
  training: {learning_rate: [1.0e-3, 2.0e-3]}
  arms:
    natural_untaught: {learning_rate: [2.5e-4, 5.0e-4]}
    grpo_same_table: {learning_rate: [2.5e-4, 5.0e-4, 1.0e-3]}
    # These two take the demo's settings, and the last the rate of full_welfare.
    natural_welfare: null
    natural_paper: null
    full_welfare_curriculum: null
  cross_play: null
  comparisons: null

# The learning rates that were tried for each arm of cpu.yaml. These targets read no test data:
#
#   snakemake results/cpu/tables/{selection,dining}_grid.md --configfile config/cpu.yaml config/cpu_tuning.yaml
#
# cpu.yaml takes the rate that these tables mark as picked.
seeds: [0]

selection:
  arms:
    fgpo: &on_another_seed {learning_rate: &rates [3.0e-4, 1.0e-3, 3.0e-3], seeds: [3]}
    grpo: *on_another_seed
    fgpo_differential: *on_another_seed
    grpo_differential: *on_another_seed
    k4: {learning_rate: *rates}
    sft: {learning_rate: *rates}
    dpo: &lower {learning_rate: [1.0e-4, 3.0e-4, 1.0e-3]}
    grpo_trl: *lower

dining:
  training: {learning_rate: [1.0e-3, 2.0e-3]}
  arms:
    full_welfare_curriculum: null  # takes the rate of full_welfare

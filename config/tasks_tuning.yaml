# The settings to try on dev for the arms of tasks.yaml. This target reads no test data:
#
#   snakemake results/tasks_tuning/tables/task_grid.md --configfile config/tasks.yaml config/tasks_tuning.yaml
#
# The seed is none of the study's.
study: tasks_tuning
seeds: [3]

tasks:
  # The menu of 16 stands for all four sizes.
  nlupp16:
    arms:
      nlupp16_exact: {learning_rate: &rates [1.5e-3, 3.0e-3], entropy_bonus: [0.03, 0.1, 0.2]}
      nlupp16_grpo: &sampled {learning_rate: *rates, entropy_bonus: [0.1, 0.2, 0.3]}
      nlupp16_grpo_few: *sampled
      nlupp16_exact_few: null
      nlupp16_fgpo: {objective: fgpo, learning_rate: *rates}
      nlupp16_log_reward: {objective: log_reward, learning_rate: *rates}
      nlupp16_sft: {objective: sft, learning_rate: *rates}
    comparisons: null
  clinc150:
    arms:
      clinc150_fgpo: &by_rate {learning_rate: *rates}
      clinc150_log_reward: *by_rate
      clinc150_sft: *by_rate
      clinc150_exact: {temperature: [1, 5], entropy_bonus: [0.01, 0.1]}
      clinc150_grpo: {temperature: [1, 5], entropy_bonus: [0.1, 0.5]}
    comparisons: null
  llmrouter-cost0.1:
    arms:
      llmrouter_fgpo-cost0.1: *by_rate
      llmrouter_log_reward-cost0.1: *by_rate
      llmrouter_sft-cost0.1: {sft_target: [best, softmax], steps: 64}
      llmrouter_grpo-cost0.1: {entropy_bonus: [0.1, 0.5]}
    comparisons: null

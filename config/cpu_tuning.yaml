# The learning rates that were tried for each arm of cpu.yaml. These targets read no test data:
#
#   snakemake results/cpu/tables/{selection,dining}_checkpoints.md --configfile config/cpu.yaml config/cpu_tuning.yaml
#
# cpu.yaml takes the rate whose best checkpoint has the highest dev score, and among equals the best mean over
# checkpoints, then the lowest rate. In a name, 3e4 is a rate of 3e-4.
seeds: [0]

selection:
  arms:
    fgpo: null
    fgpo_3e4: &fgpo {learning_rate: 3.0e-4, objective: fgpo, seeds: [3]}
    fgpo_1e3: {<<: *fgpo, learning_rate: 1.0e-3}
    fgpo_3e3: {<<: *fgpo, learning_rate: 3.0e-3}
    grpo: null
    grpo_3e4: &grpo {learning_rate: 3.0e-4, objective: grpo, entropy_bonus: 0.6, seeds: [3]}
    grpo_1e3: {<<: *grpo, learning_rate: 1.0e-3}
    grpo_3e3: {<<: *grpo, learning_rate: 3.0e-3}
    fgpo_differential: null
    fgpo_differential_3e4: &fgpo_differential {learning_rate: 3.0e-4, objective: fgpo, reward: differential, seeds: [3]}
    fgpo_differential_1e3: {<<: *fgpo_differential, learning_rate: 1.0e-3}
    fgpo_differential_3e3: {<<: *fgpo_differential, learning_rate: 3.0e-3}
    grpo_differential: null
    grpo_differential_3e4: &grpo_differential {learning_rate: 3.0e-4, objective: grpo, reward: differential, entropy_bonus: 0.6, seeds: [3]}
    grpo_differential_1e3: {<<: *grpo_differential, learning_rate: 1.0e-3}
    grpo_differential_3e3: {<<: *grpo_differential, learning_rate: 3.0e-3}
    k4: null
    k4_3e4: &k4 {learning_rate: 3.0e-4, objective: k_subset, k: 4}
    k4_1e3: {<<: *k4, learning_rate: 1.0e-3}
    k4_3e3: {<<: *k4, learning_rate: 3.0e-3}
    sft: null
    sft_3e4: &sft {learning_rate: 3.0e-4, objective: sft, batch_size: 8, steps: 20, checkpoint_every: 5}
    sft_1e3: {<<: *sft, learning_rate: 1.0e-3}
    sft_3e3: {<<: *sft, learning_rate: 3.0e-3}
    dpo: null
    dpo_1e4: &dpo {learning_rate: 1.0e-4, objective: dpo, batch_size: 4, steps: 10, checkpoint_every: 5}
    dpo_3e4: {<<: *dpo, learning_rate: 3.0e-4}
    dpo_1e3: {<<: *dpo, learning_rate: 1.0e-3}
    grpo_trl: null
    grpo_trl_1e4: &grpo_trl {learning_rate: 1.0e-4, objective: grpo, mode: free, reward: differential, batch_size: 2, steps: 6, checkpoint_every: 3}
    grpo_trl_3e4: {<<: *grpo_trl, learning_rate: 3.0e-4}
    grpo_trl_1e3: {<<: *grpo_trl, learning_rate: 1.0e-3}

dining:
  arms:
    grpo_paper: null
    grpo_paper_1e3: &grpo_paper {learning_rate: 1.0e-3, objective: grpo, reward: paper, entropy_bonus: 0.03}
    grpo_paper_2e3: {<<: *grpo_paper, learning_rate: 2.0e-3}
    grpo_welfare: null
    grpo_welfare_1e3: &grpo_welfare {learning_rate: 1.0e-3, objective: grpo, reward: welfare, entropy_bonus: 0.03}
    grpo_welfare_2e3: {<<: *grpo_welfare, learning_rate: 2.0e-3}
    full_paper: null
    full_paper_1e3: &full_paper {learning_rate: 1.0e-3, objective: full_group, reward: paper}
    full_paper_2e3: {<<: *full_paper, learning_rate: 2.0e-3}
    full_welfare: null
    full_welfare_1e3: &full_welfare {learning_rate: 1.0e-3, objective: full_group, reward: welfare}
    full_welfare_2e3: {<<: *full_welfare, learning_rate: 2.0e-3}
    full_welfare_curriculum: null  # takes the rate of full_welfare

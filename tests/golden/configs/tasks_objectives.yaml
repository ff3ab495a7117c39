# Each objective, and each that has a loss of its own also while it stays on the menu.
tasks:
  echo:
    path: data/echo.jsonl
    training: {model: tiny, policy: mean, steps: 3, batch_size: 4, learning_rate: 0.01, lora_rank: 2}
    arms:
      fgpo: {objective: fgpo}
      fgpo_stay: {objective: fgpo, policy: constrained}
      log_reward: {objective: log_reward}
      log_reward_stay: {objective: log_reward, policy: constrained}
      k_subset: {objective: k_subset, k: 2}
      k_subset_stay: {objective: k_subset, k: 2, policy: constrained}
      grpo: {objective: grpo}
      grpo_stay: {objective: grpo, policy: constrained}
      free_grpo: {objective: grpo, mode: free, steps: 2, batch_size: 2, group_size: 4}
      format: {objective: fgpo, format_steps: 3, format_learning_rate: 0.01, steps: 1}
      sft: {objective: sft}
      sft_softmax: {objective: sft, sft_target: softmax}
      dpo: {objective: dpo}
      untrained: {objective: untrained}

dining:
  protocol: {reply: bare, reply_tokens: 2}
  audit: {philosophers: [3], rounds: [4], episodes: 20}
  training: {model: tiny, philosophers: [3], rounds: 4, steps: 2, learning_rate: 0.01, lora_rank: 2}
  arms:
    full_group: {objective: full_group, branch_episodes: 30}
    natural: {objective: natural, branch_episodes: 30, steps: 3, teaching_steps: 1, restarts: 1}
    grpo_paper: {objective: grpo, reward: paper, groups: 2, group_size: 4}
    free: {objective: grpo, mode: free, reward: paper, rounds: 3, groups: 1, group_size: 6}

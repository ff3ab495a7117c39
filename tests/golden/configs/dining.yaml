dining:
  reward: {custom: {worst_off: "own_code:worst_off"}}
  protocol: {reply: bare, reply_tokens: 2}
  audit: {philosophers: [3], rounds: [4], episodes: 20}
  evaluation:
    modes: [menu, free]
    menu: {philosophers: [3], rounds: [4], episodes: 6}
    free: {philosophers: [3], rounds: [2], episodes: 2}
    sweep: {philosophers: [3], rounds: [4], episodes: 6}
  training:
    {model: tiny, philosophers: [3], rounds: 4, steps: 2, checkpoint_every: 1, learning_rate: 0.01, lora_rank: 2}
  arms:
    philosopher: {objective: full_group, reward: worst_off, branch_episodes: 30}
  cross_play: {philosophers: [3], rounds: [4], episodes: 3, hosts: [philosopher], mode: menu}

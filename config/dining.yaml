# The natural objective for longer than in the demo, and at larger tables. See docs/dining.md.
study: dining
seeds: [0]

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    billions: 0.135

compute:
  threads: 1
  token_budget: 1280

dining:
  protocol: {reply: bare, reply_tokens: 3, template: resources/prompts/philosopher_brief.j2}
  evaluation:
    modes: [free, free_greedy]
    free: &games {philosophers: [5, 10, 15], rounds: [10], turn_orders: [turns, simultaneous], episodes: 30}
    sweep: *games
    sweep_mode: free
  training:
    model: smol
    objective: natural
    reward: welfare
    rounds: 10
    turn_orders: [turns, simultaneous]
    entropy_bonus: 0
    lora_rank: 32
    lora_alpha: 64
    learning_rate: 5.0e-4
    schedule: stable_decay
    warmup_steps: 3
  arms:
    five_seats: {philosophers: [5], steps: 164, teaching_steps: 160, checkpoint_every: 164}
    all_sizes: {philosophers: [5, 10, 15], steps: 303, teaching_steps: 300, checkpoint_every: 303}

# One adapter for every table, an arm that trains beside strangers, and the paper's untrained baseline.
# docs/results.md has the findings, and published/dining the records.
study: dining
seeds: [0, 1, 2]

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    billions: 0.135
  smol_large:
    source: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    billions: 1.7
    dtype: bfloat16 # as it is stored. A processor needs AMX or AVX-512 BF16 to be fast in it
    engine: vllm # its replies are long. Without vLLM, leave this out, and allow hours on a CPU

compute:
  threads: 1
  token_budget: 1280
  vllm_context: 512

dining:
  protocol: {reply: bare, reply_tokens: 2, template: resources/prompts/philosopher_brief.j2}
  model_protocols:
    smol_large: {reply_tokens: 64, template: resources/prompts/philosopher_tools.j2}
  evaluation:
    modes: [free]
    free: {philosophers: [5], rounds: [10], turn_orders: [turns, simultaneous], episodes: 30}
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
    all_sizes:
      philosophers: [5, 10, 15]
      steps: 280
      teaching_steps: 280
      checkpoint_every: 70
      restarts: 15
      evaluation: {free: {philosophers: [5, 10, 15]}}
    beside_strangers:
      steps: 120
      teaching_steps: 120
      checkpoint_every: 120
      partners: [greedy, silent]
      partner_share: 0.5
  untrained:
    smol_large: {free: {rounds: [5], turn_orders: [turns], episodes: 15}}
  cross_play: {hosts: [beside_strangers], turn_orders: [turns, simultaneous], episodes: 20}
  # By the welfare of generated test episodes.
  comparisons:
    the gap that is left: [all_sizes, best_table]
    what company costs alone: [beside_strangers, all_sizes]

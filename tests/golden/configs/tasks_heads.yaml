tasks:
  echo:
    path: data/echo.jsonl
    training: {model: tiny, policy: head, steps: 4, batch_size: 4, learning_rate: 0.05}
    arms:
      frozen: {}
      sampled: {objective: grpo}
  sets:
    path: data/sets.csv
    arms:
      tuned: {model: tiny, policy: head, steps: 1, learning_rate: 0.0001, tune_epochs: 2}
  echo_scored:
    path: data/echo.jsonl
    scores_only: true
    arms:
      scored: {model: tiny, policy: head, objective: grpo, steps: 4, batch_size: 4, learning_rate: 0.05}

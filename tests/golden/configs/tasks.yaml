tasks:
  # Rewards that span 3, so that it shows whether a loss is in their units.
  echo:
    path: data/echo.jsonl
    training: {model: tiny, steps: 4, checkpoint_every: 2, batch_size: 4, learning_rate: 0.01, lora_rank: 2}
    arms:
      mean: {policy: mean}
      constrained: {policy: constrained, decoding: [free], learning_rate: [0.002, 0.02]}
  labels: {path: data/labels.csv}
  sets: {path: data/sets.csv}
  costs: {path: data/costs.csv, columns: {menu: [left, right]}, costs: {left: 0.1, right: 0.25}}
  log:
    path: data/log.csv
    columns: {candidate: candidate, reward: reward, propensity: propensity}

tasks:
  echo:
    path: data/echo.jsonl
    training: {model: tiny, policy: mean, steps: 2, batch_size: 4, learning_rate: 0.01, lora_rank: 2}
    arms:
      first: {objective: sft}
      second: {start_from: first}

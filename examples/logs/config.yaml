# Learns from a log, which has the reward of only the choice that was made. See docs/tasks.md.
study: logs
models: {smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct}}
tasks:
  searches:
    path: examples/logs/log.csv
    columns: {candidate: candidate, reward: reward, propensity: propensity}
    arms: {fgpo: {model: smol, policy: constrained, learning_rate: 5.0e-4, steps: 40, batch_size: 8, decoding: [free]}}

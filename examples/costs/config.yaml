# Quality against cost: one policy for each weight. See docs/tasks.md.
study: costs
models: {smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct}}
tasks:
  searches:
    path: examples/costs/ranks.csv
    columns: {menu: [code, words, spelling]}
    costs: {code: 0.01, words: 0.1, spelling: 1}
    cost_weight: [0.1, 0.5, 1]
    arms: {fgpo: {model: smol, policy: constrained, learning_rate: 5.0e-4, steps: 40, batch_size: 8, decoding: [free]}}

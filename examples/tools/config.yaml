# Chooses among your own tools, for questions with free-text answers. See docs/own_tools.md.
study: tools
models: {smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct}}
selection:
  suites: {mixed: {source: examples/tools/questions.csv, grader: numeric}}
  tools: {own: {calculator: "examples.tools.toolbox:calculator", dates: "examples.tools.toolbox:dates",
                search: {function: "examples.tools.toolbox:search", cost: 2}, units: "examples.tools.toolbox:units"}}
  reasoners: {smol: {model: smol, max_tokens: 32}}
  training: {model: smol, policy: constrained, replies: bare, decoding: [free], steps: 40, batch_size: 8}
  arms: {fgpo: {objective: fgpo, learning_rate: 1.0e-3, entropy_bonus: 0.15, checkpoint_every: 10}}

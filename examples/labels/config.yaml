# A router from a file of prompts and labels. See docs/tasks.md.
study: labels
models: {smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct}}
tasks:
  searches:
    path: examples/labels/searches.csv
    columns: {prompt: prompt, label: label}
    training: {model: smol, policy: constrained, learning_rate: 5.0e-4, steps: 40, batch_size: 8, decoding: [free]}
    arms: {fgpo: {objective: fgpo}, sft: {objective: sft}}

# Tool selection on your own DNA, with the labels in a second file. See docs/data.md.
study: sequences
models: {smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct}}
selection:
  families:
    organism:
      source: {path: examples/sequences/reads.fasta, label_file: examples/sequences/labels.csv}
      question: Which organism does this DNA sequence come from?
  suites: {reads: {families: [organism], questions: {train: 32, dev: 16, test: 32}}}
  tools: {report: brief}
  library: [composition, expert]
  reasoners: {smol: {model: smol, answer: text, bases: 0}}
  training: {model: smol, policy: constrained, replies: bare, bases: 0, learning_rate: 1.0e-3, steps: 12}
  arms: {fgpo: {objective: fgpo}}

# Learns which of three retrievers to send a search to:
#
#   snakemake --configfile examples/retrievers/config.yaml

study: retrievers
seeds: [0]

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac

tasks:
  retrievers:
    path: examples/retrievers/queries.csv
    columns:
      prompt: query
      menu: [code, words, spelling]
    system: "Choose a retriever for the search: code, words or spelling."
    group_by: symbol # three queries ask for each symbol
    training:
      model: smol
      policy: constrained
      learning_rate: 5.0e-4
      warmup_steps: 3
      entropy_bonus: 0.1
      batch_size: 8
      steps: 40
      checkpoint_every: 20
    arms:
      router: { objective: fgpo }
      untrained_router: { objective: untrained }

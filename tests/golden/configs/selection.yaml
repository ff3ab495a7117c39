selection:
  families:
    splice: {source: {path: data/splice.csv}, reference_size: 30}
  suites:
    sites: {families: [splice], questions: {train: 6, dev: 3, test: 6}}
  tools:
    motifs: {matrices: [MA0139.2, MA0079.5], p_value: 0.01}
    splice: {threshold: 1}
    homology: {seed: 6}
    own: {repeats: {function: "own_code:longest_run", cost: 2}}
  library: [composition, repeats]
  reasoners:
    scoring: {model: tiny, answer: text, bases: 12}
    generating: {model: tiny, answer: letter, max_tokens: 1, bases: 12}
  reasoner: scoring
  training:
    {model: tiny, steps: 4, checkpoint_every: 2, batch_size: 3, learning_rate: 0.01, lora_rank: 2, bases: 12}
  arms:
    selector: {objective: fgpo, policy: mean}
  libraries:
    sites: [motifs, splice]
    references: [homology, expert]

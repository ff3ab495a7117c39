# A head selects for questions from a file.
models:
  served: {source: served, endpoint: {base_url: $SERVER/v1}}
selection:
  suites: {sums: {source: data/sums.csv, grader: numeric}}
  tools: {own: {calculator: "own_code:calculator"}}
  reasoners: {served: {model: served}}
  arms: {head: {model: tiny, policy: head, steps: 4, learning_rate: 0.05}}

# A selector that asks the endpoint on demand.
models:
  served: {source: served, endpoint: {base_url: $SERVER/v1}}
selection:
  suites: {sums: {source: data/sums.csv, grader: numeric}}
  tools: {own: {calculator: "own_code:calculator", abacus: {function: "own_code:calculator", cost: 2}}}
  reasoners: {served: {model: served}}
  arms: {asks: {model: tiny, outcomes: on_demand, steps: 6, most_calls: 100}}

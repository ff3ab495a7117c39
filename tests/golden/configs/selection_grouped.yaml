models:
  served: {source: served, endpoint: {base_url: $SERVER/v1}}
selection:
  suites: {sums: {source: data/sums.csv, grader: numeric, group_by: split}}
  tools: {own: {calculator: "own_code:calculator"}}
  reasoners: {served: {model: served}}

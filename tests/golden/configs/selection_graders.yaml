# A suite for each grader, whose questions tell the endpoint what to reply.
models:
  served: {source: served, endpoint: {base_url: $SERVER/v1}}
selection:
  suites:
    sums: {source: data/sums.csv, grader: numeric}
    exact: {source: data/exact.jsonl, grader: exact, questions: {test: 9}}
    f1: {source: data/f1.jsonl, grader: f1, questions: {test: 9}}
    letter: {source: data/letter.jsonl, questions: {test: 9}}
    numeric: {source: data/numeric.jsonl, grader: numeric, questions: {test: 9}}
  tools: {own: {calculator: "own_code:calculator"}}
  reasoners: {served: {model: served}}

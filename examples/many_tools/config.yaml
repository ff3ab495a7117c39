# Sixteen tools have 65,536 subsets, so the reasoner is asked only about those that training draws.
# See docs/many_tools.md.
study: many_tools
seeds: [0, 1, 2]
models:
  smol: {source: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac}
  minilm: {source: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
selection:
  suites: {sums: {source: examples/many_tools/questions.csv}}
  tools:
    own:
      product: examples.many_tools.toolbox:product
      common_divisor: examples.many_tools.toolbox:common_divisor
      remainder: examples.many_tools.toolbox:remainder
      square_root: examples.many_tools.toolbox:square_root
      fahrenheit: examples.many_tools.toolbox:fahrenheit
      inches: examples.many_tools.toolbox:inches
      total: examples.many_tools.toolbox:total
      mean: examples.many_tools.toolbox:mean
      spread: examples.many_tools.toolbox:spread
      days_between: examples.many_tools.toolbox:days_between
      years_between: examples.many_tools.toolbox:years_between
      day_of_year: examples.many_tools.toolbox:day_of_year
      week_of_year: examples.many_tools.toolbox:week_of_year
      letters: examples.many_tools.toolbox:letters
      vowels: examples.many_tools.toolbox:vowels
      words: examples.many_tools.toolbox:words
  reasoners: {smol: {model: smol, answer: text}}
  arms:
    on_demand: {model: minilm, outcomes: on_demand, most_calls: 2000, bases: 0} # it reads no options

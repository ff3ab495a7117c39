# What every study here starts from.
seeds: [0]
models:
  tiny: {source: ./model, billions: 0.001}
stats: {resamples: 200}
compute: {threads: 1}

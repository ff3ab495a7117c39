# No model job, so that its report and pack are cheap.
tasks:
  labels:
    source:
      url: $SERVER/labels.csv
      sha256: 8724552178678e8e56b0d2c15181611d19972f1d3faea4193397c953c621f3d8

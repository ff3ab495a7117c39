# GenomeQA's layout, brief reports, and the expert on a model's embeddings.
selection:
  families:
    splice: {source: {path: data/splice.csv}, reference_size: 30, shapes: [label, sequence], options: 3}
  suites:
    sites: {families: [splice], questions: {train: 4}}
    qa: {loader: genomeqa, source: {path: data/qa}, subtasks: {sites: splice}, questions: {dev: 2, test: 6}}
  tools:
    report: brief
    motifs: {matrices: [MA0139.2, MA0079.5], p_value: 0.01}
    expert: {encoder: tiny, neighbours: 5}
  library: [composition, motifs, splice, homology, expert]
  reasoners: {generating: {model: tiny}}

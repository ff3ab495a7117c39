# A first run on a GPU: both studies on a model of 1.5B, in about two GPU hours by `fullgroup estimate`.
#
#   snakemake --configfile config/gpu.yaml                             # on one machine
#   snakemake --profile profiles/slurm --configfile config/gpu.yaml
#
# The data are those of cpu.yaml's main suite. No setting was tuned on this model. See docs/papers.md.
study: gpu
seeds: [0, 1, 2]

models:
  qwen: {source: Qwen/Qwen2.5-1.5B-Instruct, billions: 1.5}

compute:
  token_budget: 4096
  micro_batch: 16

selection:
  families:
    splice:
      source:
        - url: https://raw.githubusercontent.com/Yasmine-Omri/LZ-Genomics/7507c5a79f956e7a6516cf7f2bf9b8d9c8a723cc/GUE/splice/reconstructed/dev.csv
          sha256: 17e90e45dad0ba2abfe4ee160a32d0fa0405131bd7af1a3d7414e9a005739e34
      labels: {0: acceptor, 1: donor, 2: neither}
      question: Which type of splice site is at the centre of this DNA sequence?
      crop: 60
    promoter:
      source:
        - url: https://raw.githubusercontent.com/Yasmine-Omri/LZ-Genomics/7507c5a79f956e7a6516cf7f2bf9b8d9c8a723cc/GUE/prom/prom_300_all/dev.csv
          sha256: d55d950af5d3a7882f9706cd25309a3f513ce7c60bf39d0cc423c8bffd5a5a3c
      labels: {0: background, 1: promoter}
      question: What kind of region is this human DNA sequence?
    histone:
      source:
        - url: https://raw.githubusercontent.com/Yasmine-Omri/LZ-Genomics/7507c5a79f956e7a6516cf7f2bf9b8d9c8a723cc/GUE/EMP/H3/dev.csv
          sha256: 9a1d8e477b04103a59a98ca65c90c517183cca59e028cf358f8ac57bb49e2270
      labels: {0: low, 1: high}
      question: What is the histone H3 occupancy of this yeast DNA sequence?
    # BertSNR's sites come from JASPAR, so a motif scan nearly answers these questions.
    factor:
      source:
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/E2F4/sequence.txt
          sha256: 674efce7d5a37c7852d4ca980178c51475de620cec4a9c0ee49869c7d9f2a2f4
          format: lines
          label_cycle: [E2F4, shuffled]
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/MEF2C/sequence.txt
          sha256: f446358874ac6a89f036c7cd2ac150c2dabbd4a32a80eada6392a79bc7322c92
          format: lines
          label_cycle: [MEF2C, shuffled]
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/NFKB1/sequence.txt
          sha256: 58eb03ded5d2a9bd3d6aa4c7c87f1491dbf943383a7191fd45d012afc0d4999c
          format: lines
          label_cycle: [NFKB1, shuffled]
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/RFX5/sequence.txt
          sha256: a18f3c41f421dd82e96ce9416a77e2b76d16d8bd87808e8a356ee01a8d858476
          format: lines
          label_cycle: [RFX5, shuffled]
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/SRF/sequence.txt
          sha256: 0e80d6a487ac30e9b208710687e91674a46846e1901306e6a6ea643487cd83b0
          format: lines
          label_cycle: [SRF, shuffled]
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/STAT1/sequence.txt
          sha256: 53cf7f69d3be59f92936865c0f13bce63c0b3b7b047577bf3ba05e11a9fde13b
          format: lines
          label_cycle: [STAT1, shuffled]
      labels: {E2F4: E2F4, MEF2C: MEF2C, NFKB1: NFKB1, RFX5: RFX5, SRF: SRF, STAT1: STAT1, shuffled: null}
      question: Which transcription factor binds this DNA sequence?
    taxonomy:
      source: {path: resources/corpus/taxonomy.tsv}
      question: Which organism does this DNA sequence come from?
  suites:
    main:
      families: [splice, promoter, histone, factor, taxonomy]
      questions: {train: 2000, dev: 250, test: 500}
  tools:
    report: brief
    motifs:
      # The six factors of the `factor` family, and six that no question asks about.
      matrices: [MA0470.3, MA0497.2, MA0105.4, MA0510.3, MA0083.3, MA0137.4,
                 MA0139.2, MA0046.3, MA0079.5, MA0102.5, MA0488.2, MA0148.5]
    splice:
      maxent:
        donor:
          url: https://raw.githubusercontent.com/kepbod/maxentpy/b5e69aadd745fcd9ee65c9dd0ff21b902a63a825/maxentpy/data/score5_matrix.txt
          sha256: c64fa6aea3d8b71d6af69f5e3ece8f84de06f5450f6d4ba482fbbff6afcf8b5b
        acceptor:
          url: https://raw.githubusercontent.com/kepbod/maxentpy/b5e69aadd745fcd9ee65c9dd0ff21b902a63a825/maxentpy/data/score3_matrix.txt
          sha256: 9e8a74dc795ae5c9c5b611d4343a1a5a70fff863956f4e00ae23a85f21beb3ae
  library: [composition, motifs, splice, expert]
  reasoners:
    qwen: {model: qwen}
  shard_size: 1000
  training:
    model: qwen
    replies: bare
    decoding: [free, argmax]
    learning_rate: 1.0e-4
    entropy_bonus: 0.15
    batch_size: 16
    epochs: 4
    checkpoint_every: 125
  comparisons:
    enumeration against sampling: [fgpo, grpo]
    enumeration against imitation: [fgpo, sft]
    against the look-up: [fgpo, best_per_family]
  arms:
    fgpo: {objective: fgpo}
    grpo: {objective: grpo, entropy_bonus: 0.6}
    sft: {objective: sft, sft_target: softmax}
    # The selection paper's baseline, which generates with TRL.
    grpo_trl: {objective: grpo, mode: free, reward: differential, format_steps: 6, seeds: [0]}

dining:
  protocol: {reply: bare, reply_tokens: 4, template: resources/prompts/philosopher_brief.j2}
  evaluation:
    modes: [free]
    free: {philosophers: [5, 10, 15], rounds: [10], turn_orders: [turns, simultaneous], episodes: 30}
    sweep: {philosophers: [5], rounds: [10], episodes: 1000}
  training:
    model: qwen
    philosophers: [5]
    reward: welfare
    rounds: 10
    lora_rank: 32
    lora_alpha: 64
    learning_rate: 2.0e-4
    schedule: stable_decay
    warmup_steps: 3
  comparisons:
    against the paper's recipe: [natural_welfare, grpo_paper]
    the gap that is left: [natural_welfare, best_table]
  arms:
    # The dining paper's recipe: generated episodes, its reward, 5 rounds and 16 updates.
    grpo_paper:
      objective: grpo
      mode: free
      reward: paper
      rounds: 5
      steps: 16
      groups: 4
      group_size: 8
      checkpoint_every: 4
      lora_rank: 8
      lora_alpha: 16
      learning_rate: 1.0e-5
      schedule: constant
      warmup_steps: 0
      evaluation: {sweep: {episodes: 30}}
    natural_welfare:
      objective: natural
      turn_orders: [turns, simultaneous]
      philosophers: [5, 10, 15]
      steps: 303
      teaching_steps: 300
      checkpoint_every: 303
      entropy_bonus: 0

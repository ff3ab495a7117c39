# Both studies on a small model and public data, with three seeds, for a CPU. See docs/results.md.
#
#   fullgroup restore published/cpu --configfile config/cpu.yaml    # optional: its records, and the outcome table
#   snakemake --configfile config/cpu.yaml
#
# Without a network, put the data files in a folder and set `folders.mirror`.
# Settings were chosen on dev with cpu_tuning.yaml.
study: cpu
seeds: [0, 1, 2]

models:
  smol: &smol
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    billions: 0.135
  smol_bf16: {<<: *smol, dtype: bfloat16} # for a processor with AMX or AVX-512 BF16; on another, float32 is faster
  minilm:
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

compute:
  threads: 1
  micro_batch: 32
  token_budget: 1280 # the philosophers' table for both turn orders fits in one pass

selection:
  families:
    # The main suite: GUE, BertSNR and the starter corpus.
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

    # Held out: Genomic Benchmarks.
    gb_enhancer:
      source:
        - url: https://raw.githubusercontent.com/allison-eunse/ai4h-inspired-fm-benchmark-hub/169e8f9fb294a5fdfa7ef9de7a7a67b9707dbb21/toy_data/genomics/dna_sequences/enhancers_cohn/test.tsv
          sha256: 285b359415300d55b929cb67c861169f5227a40a76a1e98cd14c8a2753d12e1a
          sequence_column: seq
      labels: {0: background, 1: enhancer}
      question: What is the role of this human DNA sequence?
    gb_promoter:
      source:
        - url: https://raw.githubusercontent.com/allison-eunse/ai4h-inspired-fm-benchmark-hub/169e8f9fb294a5fdfa7ef9de7a7a67b9707dbb21/toy_data/genomics/dna_sequences/promoters_nontata/test.tsv
          sha256: e223768c9a846506581e702b412211d71290107b798bb1b220b10a158f591e35
          sequence_column: seq
      labels: {0: background, 1: promoter}
      question: What kind of region does this human DNA sequence come from?
    # The labels' meanings are inferred from composition and length. Length alone gives them away, so all are cut to one.
    gb_regulatory:
      source:
        - url: https://raw.githubusercontent.com/allison-eunse/ai4h-inspired-fm-benchmark-hub/169e8f9fb294a5fdfa7ef9de7a7a67b9707dbb21/toy_data/genomics/dna_sequences/regulatory_ensembl/train.tsv
          sha256: 830d51b98ae0cdeb14914fad38b3984a298e41d502cc01ee87f31d1d8315747b
          sequence_column: seq
      labels: {0: promoter, 1: enhancer, 2: open chromatin}
      question: Which kind of regulatory element is this DNA sequence?
      crop: 200
      drop_shorter: true

    # Held out: a sample of the Nucleotide Transformer's tasks, with 20 to 40 references a label.
    nt_splice:
      source:
        - &nucleotide
          url: https://raw.githubusercontent.com/allison-eunse/ai4h-inspired-fm-benchmark-hub/169e8f9fb294a5fdfa7ef9de7a7a67b9707dbb21/toy_data/genomics/dna_sequences/nucleotide_transformer/train.tsv
          sha256: b5654e81e6c79066ef94cd50c91500cfd69ef91e613dc7ee7dd4a9b01ba2eea5
          where: {task: splice_sites_all}
        - {<<: *nucleotide, where: {task: splice_sites_acceptors}}
      labels: {0: neither, 1: acceptor, 2: donor}
      question: Which type of splice site does this DNA sequence have, on either strand?
      crop: 60
    nt_promoter:
      source:
        - {<<: *nucleotide, where: {task: promoter_all}}
        - {<<: *nucleotide, where: {task: promoter_no_tata}}
        - {<<: *nucleotide, where: {task: promoter_tata}}
      labels: {0: background, 1: promoter}
      question: What kind of region is this stretch of the human genome?
    nt_enhancer:
      source:
        - {<<: *nucleotide, where: {task: enhancers}}
        - {<<: *nucleotide, where: {task: enhancers_types}}
      labels: {0: background, 1: enhancer, 2: enhancer}
      question: What is the role of this stretch of the human genome?
  suites:
    main:
      families: [splice, promoter, histone, factor, taxonomy]
      questions: {train: 600, dev: 250, test: 500}
    genomic_benchmarks:
      families: [gb_enhancer, gb_promoter, gb_regulatory]
      questions: {test: 150}
    nucleotide_transformer:
      families: [nt_splice, nt_promoter, nt_enhancer]
      questions: {test: 126}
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
    smol: {model: smol, answer: text, bases: 0}
  reasoner: smol
  training:
    model: smol
    bases: 0
    replies: bare
    policy: mean
    format_steps: 12
    entropy_bonus: 0.15
    learning_rate: 1.0e-3
    schedule: constant
    batch_size: 60
    steps: 80
    checkpoint_every: 10
    decoding: [argmax, free]
  arms:
    # These generate their choice after equal CPU time, and their checkpoints are picked by what they generate.
    fgpo_constrained: &generating
      model: smol_bf16
      objective: fgpo
      policy: constrained
      decoding: [free, argmax]
      format_steps: 0
      schedule: stable_decay
      steps: 48
      checkpoint_every: 12
    grpo_constrained: {<<: *generating, objective: grpo, group_size: 16, entropy_bonus: 0.6, learning_rate: 3.0e-4}
    sft: {<<: *generating, objective: sft, sft_target: softmax, learning_rate: 3.0e-4, steps: 60, checkpoint_every: 15}
    # It also sees the central 60 bases, so no two prompts are alike. Two passes over the questions.
    fgpo_bases:
      {<<: *generating, bases: 60, template: resources/prompts/selector_brief.j2, batch_size: 20, steps: 60,
       checkpoint_every: 30, seeds: [0]}
    head: {model: minilm, policy: head}
    # The paper's policy: estimator × reward, at equal updates.
    fgpo: {objective: fgpo}
    grpo: &grpo {objective: grpo, entropy_bonus: 0.6}
    fgpo_differential: {objective: fgpo, reward: differential, learning_rate: 3.0e-3}
    grpo_differential: {<<: *grpo, reward: differential}
    k4: {objective: k_subset, k: 4, seeds: [0]}
  # By the accuracy of generated choices on test questions.
  comparisons:
    enumeration against sampling: [fgpo_constrained, grpo_constrained]
    enumeration against imitation: [fgpo_constrained, sft]
    against one subset: [fgpo_constrained, best_fixed]
    against the look-up: [fgpo_constrained, best_per_family]
    against the linear model: [fgpo_constrained, tfidf]
    anything beyond the family: [fgpo_bases, best_per_family]
    a head against the look-up: [head, best_per_family]
    a head against a language model: [head, fgpo_constrained]

dining:
  protocol: {reply: bare, reply_tokens: 4}
  model_protocols:
    smol_bf16: {reply_tokens: 3, template: resources/prompts/philosopher_brief.j2}
  evaluation:
    menu: {philosophers: [5, 10, 15], rounds: [10], turn_orders: [turns, simultaneous], episodes: 500}
    free: {philosophers: [5], rounds: [10], episodes: 10}
    sweep: {philosophers: [5], rounds: [10], episodes: 1000}
  # For each game, an update simulates 40,000 episodes: 5,000 groups of 8, or 8,000 episodes with 5 branches.
  training:
    model: smol
    philosophers: [5]
    rounds: 10
    steps: 40
    groups: 5000
    branch_episodes: 8000
    checkpoint_every: 10
    lora_rank: 8
    lora_alpha: 16
    learning_rate: 1.0e-3
    schedule: constant
    warmup_steps: 2
  arms:
    # These four generate their calls. They share a prompt, a table, an adapter's shape, their games and their CPU time.
    natural_welfare: &natural
      model: smol_bf16
      objective: natural
      reward: welfare
      turn_orders: [turns, simultaneous]
      steps: 124
      teaching_steps: 120
      checkpoint_every: 124
      branch_episodes: 4000
      entropy_bonus: 0
      lora_rank: 32
      lora_alpha: 64
      learning_rate: 5.0e-4
      schedule: stable_decay
      warmup_steps: 3
      evaluation:
        modes: [free]
        free: {philosophers: [5, 10, 15], turn_orders: [turns, simultaneous], episodes: 30}
    natural_paper:
      <<: *natural
      reward: paper
      evaluation: {modes: [free], free: {turn_orders: [turns, simultaneous], episodes: 30}}
    natural_untaught: &untaught
      {<<: *natural, steps: 40, teaching_steps: 0, checkpoint_every: 10, entropy_bonus: 0.004}
    grpo_same_table:
      {<<: *untaught, objective: grpo, renormalise: false, entropy_bonus: 0.03, learning_rate: 2.5e-4}

    # These pick from a menu, and train where seats take turns.
    # GRPO averages over an episode's turns, so its gradient is about a seventh as large, and so is its entropy bonus.
    grpo_paper: {objective: grpo, reward: paper, entropy_bonus: 0.03}
    grpo_welfare: {objective: grpo, reward: welfare, entropy_bonus: 0.03, evaluation: {modes: [menu, free]}}
    full_paper: {objective: full_group, reward: paper}
    full_welfare: {objective: full_group, reward: welfare}
    full_welfare_curriculum:
      seeds: [0]
      curriculum:
        - {steps: 28, philosophers: [5], rounds: 10}
        - {steps: 12, philosophers: [5, 10, 15], rounds: 10}
      evaluation: {modes: [menu, free], sweep: {philosophers: [5, 10, 15]}}
  cross_play: {hosts: [natural_welfare], turn_orders: [turns, simultaneous], episodes: 30}
  # By the welfare of generated test episodes.
  comparisons:
    against GRPO: [natural_welfare, grpo_same_table]
    "against GRPO, without teaching": [natural_untaught, grpo_same_table]
    against the paper's reward: [natural_welfare, natural_paper]
    the gap that is left: [natural_welfare, best_table]

# Both papers at full size, for 80 GB GPUs:
#
#   snakemake --profile profiles/slurm --configfile config/paper.yaml
#
# docs/papers.md lists every guess and substitute. config/closed.yaml adds the closed models.
study: paper
seeds: [0, 1, 2]

compute:
  token_budget: 4096
  gradient_checkpointing: true

models:
  qwen25_7b: {source: Qwen/Qwen2.5-7B-Instruct, billions: 7.6}
  qwen25_1.5b: {source: Qwen/Qwen2.5-1.5B-Instruct, billions: 1.5}
  qwen3_8b: {source: Qwen/Qwen3-8B, billions: 8.2, thinking: false}
  # Guesses: these two releases.
  mistral_7b: {source: mistralai/Mistral-7B-Instruct-v0.3, billions: 7.2}
  internlm25_7b: {source: internlm/internlm2_5-7b-chat, billions: 7.7, trust_remote_code: true}
  nucleotide_transformer: {source: InstaDeepAI/nucleotide-transformer-v2-50m-multi-species, billions: 0.05}
  qwen3_14b: {source: Qwen/Qwen3-14B, billions: 14.8, thinking: true}
  qwen3_8b_thinking: {source: Qwen/Qwen3-8B, billions: 8.2, thinking: true}
  # `menu` mode scores a reply with no thinking before it, so it needs its own entry and its own base results.
  qwen3_14b_direct: {source: Qwen/Qwen3-14B, billions: 14.8}
  # Guess: the release. This is the last 24B one that is text-only.
  mistral_small_24b: {source: mistralai/Mistral-Small-24B-Instruct-2501, billions: 23.6}
  r1_distill_qwen_7b: {source: deepseek-ai/DeepSeek-R1-Distill-Qwen-7B, billions: 7.6, thinking: true}

selection:
  families:
    # Training questions. Guesses: the revised release of these tasks, which four histone marks,
    # equal shares of both question shapes, all wordings, and 4,000 references a family.
    enhancer:
      source:
        - &nucleotide
          hub: InstaDeepAI/nucleotide_transformer_downstream_tasks_revised
          revision: 851f9946252e90c665cdb3cc3eedb78f1f26197c
          files: enhancers/train.parquet
      labels: {0: background, 1: enhancer}
      question: Is this human DNA sequence an enhancer or background?
      shapes: [label, sequence]
      reference_size: 4000
    promoter:
      source: {<<: *nucleotide, files: promoter_all/train.parquet}
      labels: {0: background, 1: promoter}
      question: Is this human DNA sequence a promoter or background?
      shapes: [label, sequence]
      reference_size: 4000
    splice:
      source: {<<: *nucleotide, files: splice_sites_all/train.parquet}
      labels: {0: neither, 1: acceptor, 2: donor}
      question: Which type of splice site does this human DNA sequence have?
      sequence_question: "Which of these human DNA sequences has this type of splice site: {label}?"
      shapes: [label, sequence]
      reference_size: 4000
    H3K4me3:
      source: {<<: *nucleotide, files: H3K4me3/train.parquet}
      labels: {0: unmarked, 1: H3K4me3}
      question: Does this human DNA sequence carry the histone mark H3K4me3, or is it unmarked?
      shapes: [label, sequence]
      reference_size: 4000
    H3K27ac:
      source: {<<: *nucleotide, files: H3K27ac/train.parquet}
      labels: {0: unmarked, 1: H3K27ac}
      question: Does this human DNA sequence carry the histone mark H3K27ac, or is it unmarked?
      shapes: [label, sequence]
      reference_size: 4000
    H3K27me3:
      source: {<<: *nucleotide, files: H3K27me3/train.parquet}
      labels: {0: unmarked, 1: H3K27me3}
      question: Does this human DNA sequence carry the histone mark H3K27me3, or is it unmarked?
      shapes: [label, sequence]
      reference_size: 4000
    H3K36me3:
      source: {<<: *nucleotide, files: H3K36me3/train.parquet}
      labels: {0: unmarked, 1: H3K36me3}
      question: Does this human DNA sequence carry the histone mark H3K36me3, or is it unmarked?
      shapes: [label, sequence]
      reference_size: 4000

    # GenomeQA's reference sets. Guess: these two, and `splice`, come from the training source.
    regulatory_identity:
      source:
        - {<<: *nucleotide, files: enhancers/train.parquet, where: {label: 1}, label: enhancer}
        - {<<: *nucleotide, files: promoter_all/train.parquet, where: {label: 1}, label: promoter}
      reference_size: 4000
    histone_mark:
      source:
        - {<<: *nucleotide, files: H3K4me3/train.parquet, where: {label: 1}, label: H3K4me3}
        - {<<: *nucleotide, files: H3K27ac/train.parquet, where: {label: 1}, label: H3K27ac}
        - {<<: *nucleotide, files: H3K27me3/train.parquet, where: {label: 1}, label: H3K27me3}
        - {<<: *nucleotide, files: H3K36me3/train.parquet, where: {label: 1}, label: H3K36me3}
        - {<<: *nucleotide, files: H2AFZ/train.parquet, where: {label: 1}, label: H2AFZ}
        - {<<: *nucleotide, files: H3K4me1/train.parquet, where: {label: 1}, label: H3K4me1}
        - {<<: *nucleotide, files: H3K4me2/train.parquet, where: {label: 1}, label: H3K4me2}
        - {<<: *nucleotide, files: H3K9ac/train.parquet, where: {label: 1}, label: H3K9ac}
        - {<<: *nucleotide, files: H3K9me3/train.parquet, where: {label: 1}, label: H3K9me3}
        - {<<: *nucleotide, files: H4K20me1/train.parquet, where: {label: 1}, label: H4K20me1}
      reference_size: 5000
    # The paper names no references for these two. Ours are narrow: 2 eukaryotes, 4 bacteria, 1 virus; 8 factors.
    domain:
      source:
        - path: resources/corpus/taxonomy.tsv
          substitute: the starter corpus, for the paper's unnamed eukaryote and prokaryote references
        - hub: leannmlindsey/GUE
          files: "*virus_covid/dev.csv"
          label: virus
          substitute: GUE's SARS-CoV-2 sequences, for the paper's unnamed virus references
      labels: {human: eukaryote, fly: eukaryote, bacterium: prokaryote, virus: virus}
      crop: 500
    factor:
      source:
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/E2F4/sequence.txt
          sha256: 674efce7d5a37c7852d4ca980178c51475de620cec4a9c0ee49869c7d9f2a2f4
          format: lines
          label_cycle: [E2F4, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/GATA3/sequence.txt
          sha256: 9cffcae15b895191d4b710a30b361f2e6616e6a315143a3704116fba9ead4235
          format: lines
          label_cycle: [GATA3, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/MEF2C/sequence.txt
          sha256: f446358874ac6a89f036c7cd2ac150c2dabbd4a32a80eada6392a79bc7322c92
          format: lines
          label_cycle: [MEF2C, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/NFKB1/sequence.txt
          sha256: 58eb03ded5d2a9bd3d6aa4c7c87f1491dbf943383a7191fd45d012afc0d4999c
          format: lines
          label_cycle: [NFKB1, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/NRF1/sequence.txt
          sha256: 8a8e664670a3a441dbded2d3862f06675a163b6d66a711682a3425caee933ce4
          format: lines
          label_cycle: [NRF1, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/RFX5/sequence.txt
          sha256: a18f3c41f421dd82e96ce9416a77e2b76d16d8bd87808e8a356ee01a8d858476
          format: lines
          label_cycle: [RFX5, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/SRF/sequence.txt
          sha256: 0e80d6a487ac30e9b208710687e91674a46846e1901306e6a6ea643487cd83b0
          format: lines
          label_cycle: [SRF, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
        - url: https://raw.githubusercontent.com/lhy0322/BertSNR/6570f9ca053148647b1b83fcaf395fac352f0f41/Dataset/ChIP-seq/STAT1/sequence.txt
          sha256: 53cf7f69d3be59f92936865c0f13bce63c0b3b7b047577bf3ba05e11a9fde13b
          format: lines
          label_cycle: [STAT1, shuffled]
          substitute: BertSNR's binding sites, for the paper's unnamed transcription factor references
      labels: {E2F4: E2F4, GATA3: GATA3, MEF2C: MEF2C, NFKB1: NFKB1, NRF1: NRF1, RFX5: RFX5, SRF: SRF, STAT1: STAT1, shuffled: null}
      reference_size: 4000

    # GenBench-X. The files' labels are bare numbers; their meanings are guesses, which `expect` checks.
    human_or_worm:
      source: &organisms
        hub: katarinagresova/Genomic_Benchmarks_demo_human_or_worm
        files: data/test-*
        sequence_column: seq
        expect: {cpg: [worm, human]}
      references: {<<: *organisms, files: data/train-*}
      labels: {0: human, 1: worm}
      question: Which organism does this DNA sequence come from?
      reference_size: 4000
    coding:
      source: &transcripts
        hub: katarinagresova/Genomic_Benchmarks_demo_coding_vs_intergenomic_seqs
        files: data/test-*
        sequence_column: seq
        expect: {stop_depletion: [coding, intergenic], gc: [coding, intergenic]}
      references: {<<: *transcripts, files: data/train-*}
      labels: {0: coding, 1: intergenic}
      question: Is this human DNA sequence coding or intergenic?
      reference_size: 4000
    open_chromatin:
      source: &chromatin
        hub: katarinagresova/Genomic_Benchmarks_human_ocr_ensembl
        files: data/test-*
        sequence_column: seq
        expect: {gc: [open, closed]}
      references: {<<: *chromatin, files: data/train-*}
      labels: {0: closed, 1: open}
      question: Is the chromatin at this human DNA sequence open or closed?
      reference_size: 4000
    # Not checked: we know of no measure that must be higher in fly enhancers.
    fly_enhancer:
      source: {hub: katarinagresova/Genomic_Benchmarks_drosophila_enhancers_stark, files: data/test-*, sequence_column: seq}
      references: {hub: katarinagresova/Genomic_Benchmarks_drosophila_enhancers_stark, files: data/train-*, sequence_column: seq}
      labels: {0: background, 1: enhancer}
      question: Is this fly DNA sequence an enhancer or background?
      reference_size: 4000
    # The meanings are inferred from composition and length. Length alone gives them away, so all are cut to one.
    regulatory:
      source:
        - url: https://raw.githubusercontent.com/allison-eunse/ai4h-inspired-fm-benchmark-hub/169e8f9fb294a5fdfa7ef9de7a7a67b9707dbb21/toy_data/genomics/dna_sequences/regulatory_ensembl/train.tsv
          sha256: 830d51b98ae0cdeb14914fad38b3984a298e41d502cc01ee87f31d1d8315747b
          sequence_column: seq
          expect: {cpg: [promoter, enhancer], gc: [promoter, open chromatin]}
          substitute: a 1,500-row export of human_ensembl_regulatory, for the whole set, whose label order we could not check
      labels: {0: promoter, 1: enhancer, 2: open chromatin}
      question: Which kind of regulatory element is this human DNA sequence?
      crop: 200
      drop_shorter: true

    # BM4. The paper does not say where its files came from, so all four are substitutes.
    sigma70:
      source:
        - &promoters
          hub: neuralbioinfo/bacterial_promoters
          revision: 38f748a5ea68896c9467087e41c0210e5d5b5760
          files: "*test_sigma70*.parquet"
          sequence_column: segment
          label_column: "y"
          expect: {gc: [background, promoter]}
          substitute: ProkBERT's promoter sets, for BM4's sigma-70 promoters
      references: {<<: *promoters, files: "*train*.parquet", expect: {}} # of many species, so GC says less
      labels: {0: background, 1: promoter}
      question: Is this bacterial DNA sequence a sigma-70 promoter or background?
      reference_size: 4000
    # Guess: each set has the 145 usable genes that 125 questions and 20 references need.
    archaea:
      source:
        - hub: tattabio/rpob_bac_dna_phylogeny_sequences
          revision: 8e137d3fb8886d8739ce08d1918745444c7d30d6
          label: bacteria
          substitute: DGEB's rpoB genes, for BM4's bacterial sequences
        - hub: tattabio/rpob_arch_dna_phylogeny_sequences
          revision: 4453552a0e1021fee8697c71a559f4d3f6da2408
          label: archaea
          substitute: DGEB's rpoB genes, for BM4's archaeal sequences
      question: Does this DNA sequence come from bacteria or archaea?
      reference_size: 40
    # Guess: the cuts on log2 enrichment, between which sequences are left out.
    deepstarr:
      source:
        - &deepstarr
          hub: GenerTeam/DeepSTARR-enhancer-activity
          files: "*test*.parquet"
          label_column: Dev_log2_enrichment
          label_cuts: [0, 2]
          substitute: DeepSTARR's developmental activity cut into two classes, for BM4's version
      references: {<<: *deepstarr, files: "*train*.parquet"}
      labels: {0: inactive, 1: null, 2: active}
      question: Is this fly DNA sequence active or inactive as a developmental enhancer?
      reference_size: 4000
    # Its test split is too small for 250 questions, so both splits are pooled.
    mouse_enhancer:
      source:
        hub: katarinagresova/Genomic_Benchmarks_dummy_mouse_enhancers_ensembl
        sequence_column: seq
        expect: {gc: [enhancer, background]}
        substitute: Genomic Benchmarks' mouse Ensembl enhancers, for BM4's
      labels: {0: background, 1: enhancer}
      question: Is this mouse DNA sequence an enhancer or background?
      reference_size: 400
  suites:
    training:
      families: [enhancer, promoter, splice, H3K4me3, H3K27ac, H3K27me3, H3K36me3]
      questions: {train: 2002}
    # Guess: the split is drawn at random within each format and subtask.
    genomeqa:
      loader: genomeqa
      source:
        hub: HuggingFaceBio/genomeqa
        revision: e655e415fa30681dddbaf4acc182bcbd8ac41943
        files: [binary/train-*.parquet, mcq/train-*.parquet]
      subtasks:
        1_enhancer_vs_promoter: regulatory_identity
        2_splice_sites: splice
        3_species_cls: domain
        4_histone_marks: histone_mark
        # The paper has one family of factor motifs. Guess: it is the subtask of that name.
        5_tfbs: null
        6_motif: factor
      questions: {dev: 492, test: 3590}
    genbench_x:
      families: [human_or_worm, regulatory, open_chromatin, fly_enhancer, coding]
      questions: {test: 1000}
    bm4:
      families: [sigma70, archaea, deepstarr, mouse_enhancer]
      questions: {test: 1000}
  tools:
    # Guess: the motif scan covers all of JASPAR CORE vertebrates, which is the default.
    expert: {encoder: nucleotide_transformer}
    splice:
      maxent:
        donor:
          url: https://raw.githubusercontent.com/kepbod/maxentpy/b5e69aadd745fcd9ee65c9dd0ff21b902a63a825/maxentpy/data/score5_matrix.txt
          sha256: c64fa6aea3d8b71d6af69f5e3ece8f84de06f5450f6d4ba482fbbff6afcf8b5b
        acceptor:
          url: https://raw.githubusercontent.com/kepbod/maxentpy/b5e69aadd745fcd9ee65c9dd0ff21b902a63a825/maxentpy/data/score3_matrix.txt
          sha256: 9e8a74dc795ae5c9c5b611d4343a1a5a70fff863956f4e00ae23a85f21beb3ae
  library: [composition, motifs, splice, expert]
  libraries:
    # The paper's homology database holds training and dev sequences. Ours is each family's reference set.
    five: [composition, motifs, splice, expert, homology]
    three: [motifs, splice, expert]
    two: [splice, expert]
  reasoners:
    qwen3_8b: {model: qwen3_8b}
    qwen25_1.5b: {model: qwen25_1.5b}
    qwen25_7b: {model: qwen25_7b}
    mistral_7b: {model: mistral_7b}
    internlm25_7b: {model: internlm25_7b}
  reasoner: qwen3_8b
  shuffled_evidence: true
  shard_size: 1000
  training:
    model: qwen25_7b
    policy: mean
    learning_rate: 1.0e-5
    lora_rank: 16
    lora_alpha: 32
    batch_size: 16
    epochs: 4
    checkpoint_every: 63 # guess: twice an epoch
    decoding: [free, argmax]
  comparisons:
    enumeration against sampling: [fgpo, grpo_menu]
    enumeration against imitation: [fgpo, sft]
    against the look-up: [fgpo, best_per_family]
  arms:
    # The paper's main table.
    fgpo: {objective: fgpo}
    grpo: &paper_grpo
      objective: grpo
      mode: free
      reward: differential
      group_size: 6
      batch_size: 64
      steps: 200
      checkpoint_every: 25
    sft: {objective: sft}
    sft_softmax: {objective: sft, sft_target: softmax}
    dpo: {objective: dpo, dpo_beta: 0.1}
    dpo_beta_0.3: {objective: dpo, dpo_beta: 0.3}
    dpo_beta_0.5: {objective: dpo, dpo_beta: 0.5}
    described: {objective: untrained, tool_names: described}
    # Coverage. With k = 16, this is `fgpo`.
    k2: {objective: k_subset, k: 2}
    k4: {objective: k_subset, k: 4}
    k8: {objective: k_subset, k: 8}
    # Sensitivity.
    fgpo_no_parsimony: {parsimony: 0}
    fgpo_beta_0.08: {entropy_bonus: 0.08}
    fgpo_tau_0.7: {temperature: 0.7}
    fgpo_1.5b: {model: qwen25_1.5b}
    fgpo_described: {tool_names: described}
    fgpo_500: {train_questions: 500, checkpoint_every: 16}
    fgpo_1000: {train_questions: 1000, checkpoint_every: 32}
    # Guess: these four settings. The paper's four also vary the data mix, which no arm here does.
    grpo_g4: {<<: *paper_grpo, group_size: 4}
    grpo_g16: {<<: *paper_grpo, group_size: 16}
    grpo_cool: {<<: *paper_grpo, temperature: 0.7}
    grpo_hot: {<<: *paper_grpo, temperature: 1.3}
    # Estimator × reward: with `fgpo`, four arms that differ in nothing else.
    fgpo_differential: {reward: differential}
    grpo_menu: {objective: grpo}
    grpo_menu_differential: {objective: grpo, reward: differential}
    # Library size. Each GRPO arm draws as many rewards as the table has: 2,002 × 2^n = steps × 16 × 6.
    fgpo_two: {library: two}
    fgpo_three: {library: three}
    fgpo_five: {library: five}
    grpo_two: {objective: grpo, library: two, steps: 83, checkpoint_every: 11}
    grpo_three: {objective: grpo, library: three, steps: 167, checkpoint_every: 21}
    grpo_four: {objective: grpo, steps: 334, checkpoint_every: 42}
    grpo_five: {objective: grpo, library: five, steps: 667, checkpoint_every: 84}

dining:
  # Guesses: the temperature and every token budget. Check the share of truncated turns in the results.
  protocol: {reply: auto, temperature: 1, reply_tokens: 256}
  model_protocols:
    qwen3_14b: {thinking_tokens: 2048}
    qwen3_8b_thinking: {thinking_tokens: 2048}
    r1_distill_qwen_7b: {thinking_tokens: 4096}
  evaluation:
    modes: [free]
    # Guess: 10 rounds. The table sizes and the 30 episodes are the paper's.
    free: {philosophers: [5, 10, 15], rounds: [10], episodes: 30}
    menu: {philosophers: [5, 10, 15], rounds: [10], episodes: 1000}
    sweep: {philosophers: [5], rounds: [10], episodes: 30}
    peak: true
  untrained:
    mistral_small_24b: {}
    r1_distill_qwen_7b:
      # Guess: the sizes and round counts of the paper's smaller experiment.
      free: &smaller_experiment {philosophers: [3, 5, 10], rounds: [5, 10, 20]}
  # By the models' own tables, which need one model in memory at a time.
  cross_play:
    mode: menu
    turn_orders: [turns, simultaneous]
    episodes: 1000
    hosts: [natural_welfare]
    tables: {two_strangers: [natural_welfare, greedy, natural_welfare, silent, natural_welfare]}
  training:
    model: qwen3_14b
    objective: grpo
    mode: free
    philosophers: [5]
    rounds: 5
    steps: 16
    lora_rank: 8
    checkpoint_every: 1
    # Guesses: LoRA's alpha, the groups, and the learning rate and its schedule.
    lora_alpha: 16
    groups: 4
    group_size: 8
    learning_rate: 1.0e-5
    schedule: constant
  comparisons:
    enumeration against sampling: [natural_welfare, grpo_welfare_natural]
    the gap that is left: [natural_welfare, best_table]
  arms:
    # The paper's two runs. Every arm reports its dev-selected checkpoint beside its last: the first remedy.
    grpo_paper: {reward: paper}
    grpo_paper_8b: {model: qwen3_8b_thinking, reward: paper, evaluation: {free: *smaller_experiment}}
    # Is it the reward (the second remedy), or too little training?
    grpo_welfare: {reward: welfare}
    grpo_paper_long: {reward: paper, steps: 80, checkpoint_every: 4}
    # The third remedy, at equal updates. Guess: the stages.
    grpo_welfare_curriculum:
      reward: welfare
      curriculum:
        - {steps: 6, philosophers: [3], rounds: 5}
        - {steps: 6, philosophers: [5], rounds: 5}
        - {steps: 4, philosophers: [5, 10], rounds: 5}
    # Enumeration against sampling, on the policy table. Guess: the learning rate.
    full_welfare: &table_arm
      model: qwen3_14b_direct
      objective: full_group
      mode: menu
      reward: welfare
      rounds: 10
      steps: 80
      checkpoint_every: 4
      learning_rate: 1.0e-4
      evaluation: {modes: [menu, free], sweep: {episodes: 1000}}
    grpo_welfare_menu: {<<: *table_arm, objective: grpo}
    # Both turn orders, on the model's own probabilities, so that it generates what it learned.
    natural_welfare: &natural_arm
      <<: *table_arm
      objective: natural
      turn_orders: [turns, simultaneous]
      evaluation:
        modes: [free, free_greedy, menu]
        free: {turn_orders: [turns, simultaneous]}
        menu: {turn_orders: [turns, simultaneous]}
        sweep: {episodes: 1000}
    grpo_welfare_natural: {<<: *natural_arm, objective: grpo, renormalise: false, entropy_bonus: 0.2}

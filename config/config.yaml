# The demo, for two CPU cores: a task with a head, and both papers' studies on a 135M model.
# Every key is in docs/config.md.
study: demo
seeds: [0]

models:
  smol:
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    billions: 0.135
  minilm:
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    billions: 0.023

compute:
  threads: 1 # on two cores, two jobs side by side beat one job on both

tasks:
  # Which of three retrievers should get a search? Each reward was measured by running that retriever.
  searches:
    path: examples/retrievers/queries.csv
    columns: {prompt: query, menu: [code, words, spelling]}
    group_by: symbol # three queries ask for each symbol
    arms:
      head: {model: minilm, policy: head}

selection:
  families:
    splice:
      source: {path: resources/corpus/splice.tsv}
      question: Which type of splice site is at the centre of this DNA sequence?
    taxonomy:
      source: {path: resources/corpus/taxonomy.tsv}
      question: Which organism does this DNA sequence come from?
    # These labels are computed: each sequence is a strong match to the factor's JASPAR matrix.
    motif:
      source: {path: resources/corpus/motif.tsv}
      question: Which transcription factor has a motif in this DNA sequence?
  suites:
    starter:
      families: [splice, taxonomy, motif]
      questions: {train: 90, dev: 54, test: 120}
      test_draw: 1
  tools:
    report: brief
    motifs:
      # CTCF, HNF1A, RFX5 and SRF, and eight factors that no question asks about.
      matrices: [MA0139.2, MA0046.3, MA0510.3, MA0083.3, MA0079.5, MA0102.5, MA0497.2, MA0488.2,
                 MA0105.4, MA0137.4, MA0470.3, MA0148.5]
  library: [motifs, splice, expert] # the paper's `composition` adds nothing on dev, and most of the reasoner's time
  reasoners:
    # A model this small cannot read bases, and follows evidence by the options' words but not by letter.
    smol: {model: smol, answer: text, bases: 0}
  reasoner: smol
  training:
    model: smol
    bases: 0 # the selector routes by a question's wording alone
    replies: bare
    policy: constrained
    batch_size: 15
    steps: 36
    checkpoint_every: 12
    decoding: [free, argmax] # checkpoints are picked by what they generate
  arms:
    # Each arm's learning rate and entropy bonus were chosen on dev. GRPO's advantages are larger than
    # the rewards' differences, so it needs a larger bonus.
    fgpo: {objective: fgpo, learning_rate: 1.0e-3, entropy_bonus: 0.15}
    grpo: {objective: grpo, learning_rate: 5.0e-4, entropy_bonus: 0.6}
    # grpo_trl: {objective: grpo, mode: free, reward: differential, learning_rate: 3.0e-4, format_steps: 6}

dining:
  protocol: {reply: bare, reply_tokens: 2, template: resources/prompts/philosopher_brief.j2}
  evaluation:
    menu: {philosophers: [5], rounds: [10], episodes: 1000}
    free: {philosophers: [5], rounds: [10], turn_orders: [turns, simultaneous], episodes: 30}
    sweep: {episodes: 1000}
  training:
    model: smol
    philosophers: [5]
    lora_rank: 8
    lora_alpha: 16
    learning_rate: 1.0e-3
    schedule: constant
    warmup_steps: 2
  arms:
    # The paper's reward and 5 rounds. It takes 16 updates, but here every group is dead from the sixth on.
    grpo_paper: {objective: grpo, reward: paper, rounds: 5, steps: 8, entropy_bonus: 0, checkpoint_every: 8}
    natural_welfare:
      objective: natural
      reward: welfare
      rounds: 10
      turn_orders: [turns, simultaneous]
      steps: 84
      teaching_steps: 84
      checkpoint_every: 84
      entropy_bonus: 0
      lora_rank: 32
      lora_alpha: 64
      learning_rate: 5.0e-4
      schedule: stable_decay
      warmup_steps: 3
      evaluation: {modes: [free]}

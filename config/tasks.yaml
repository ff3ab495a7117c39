# Four public tasks, by URL and checksum, with each comparison and its budget. The metric is the reward on test
# prompts, of generated replies for a language model. docs/results.md has the findings, and published/tasks the
# records. Without a network, set `folders.mirror`.
#
# A head has no setting but `tune_epochs`. A task's language models get equal CPU time: those that score the
# whole menu take the same updates, and `sft`, which feeds one entry, takes more.
study: tasks
seeds: [0, 1, 2]

models:
  smol: &smol
    source: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    billions: 0.135
    dtype: bfloat16 # for a processor with AMX or AVX-512 BF16; on another, float32 is faster
  smol_float32: {<<: *smol, dtype: float32}
  minilm:
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

compute:
  threads: 1
  micro_batch: 32

tasks:
  # 150 intents, of which one is right. Larson et al., EMNLP 2019; labelled by crowd workers. CC BY 3.0.
  # Language models are tested on a sample, and `clinc150_whole` has every request.
  clinc150: &clinc150
    source:
      - &clinc
        url: https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json
        sha256: 36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0
        key: train
        split: train
      - {<<: *clinc, key: val, split: dev}
      - {<<: *clinc, key: test, split: test}
    header: [prompt, label]
    drop_repeats: true
    system: Intent? # shorter than the model's own, which would be half of each prompt
    most_prompts: {dev: 150, test: 600}
    training: &training
      model: smol
      policy: constrained
      decoding: [free]
      learning_rate: 3.0e-3
      schedule: stable_decay
      warmup_steps: 3
      lora_rank: 8
      lora_alpha: 16
      group_size: 256 # in this loop a draw costs no time
      batch_size: 12
      steps: 40
      checkpoint_every: 1000 # the last update only
    arms:
      clinc150_fgpo: {objective: fgpo}
      clinc150_log_reward: {objective: log_reward}
      clinc150_exact: {objective: fgpo, imitation_weight: 0, entropy_bonus: 0.1, learning_rate: 1.5e-3}
      clinc150_grpo: {objective: grpo, entropy_bonus: 0.5}
      clinc150_sft: {objective: sft, steps: 110}
      clinc150_head: &head {model: minilm, policy: head}
    comparisons:
      a head against a language model: [clinc150_head, clinc150_sft]
      the estimator alone: [clinc150_exact, clinc150_grpo]
      against sampling: [clinc150_fgpo, clinc150_grpo]
      against imitation: [clinc150_fgpo, clinc150_sft]
      log_reward against imitation: [clinc150_log_reward, clinc150_sft]
      against the linear model: [clinc150_fgpo, tfidf]
      imitation against the linear model: [clinc150_sft, tfidf]
  clinc150_whole:
    <<: *clinc150
    most_prompts: null
    arms:
      clinc150_whole_head: *head
      clinc150_whole_tuned: {<<: *head, tune_epochs: 1}
    comparisons:
      frozen against the linear model: [clinc150_whole_head, tfidf]
      tuned against the linear model: [clinc150_whole_tuned, tfidf]
      tuning: [clinc150_whole_tuned, clinc150_whole_head]

  # 77 intents of one bank. Casanueva et al., NLP4ConvAI 2020. CC BY 4.0. Dev is drawn from train.
  banking77:
    source:
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/train.csv
        sha256: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/test.csv
        sha256: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d
        split: test
    columns: {prompt: text, label: category}
    arms:
      banking77_head: *head
      banking77_tuned: {<<: *head, tune_epochs: 2}
    comparisons:
      frozen against the linear model: [banking77_head, tfidf]
      tuned against the linear model: [banking77_tuned, tfidf]
      tuning: [banking77_tuned, banking77_head]

  # Any set of the 8 commonest intents of the training folds, worth its F1. NLU++, banking: Casanueva et al.,
  # NAACL Findings 2022; labelled by its authors' dialogue experts. CC BY 4.0.
  nlupp: &nlupp
    source:
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold0.json
        sha256: bc9544ba197f5f073d07beab056466997ad986077d1ee46b434a251568034d0c
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold1.json
        sha256: ebe7cb30185e0884c9f6a20c8650636bb7ed0419d1a1a5608d63eb323f5df2ec
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold2.json
        sha256: 9ce7cc6605cfa7dcb07be2b5f6ecb6cc075db5f344c998963a7a0be34727db99
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold3.json
        sha256: caff1b2b46503f85ae0ea2add66498857b341c87e87fa3dfbd3e8f12ee092fcd
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold4.json
        sha256: 2c5121f7bcdca72c5a790b6a5ab1de6e0d89f5e9c6038bfa36507942f91aae5e
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold5.json
        sha256: fbc4252be25dfe5fd81b246eb51bcd9fccf509e43d29968832b99dcd0595449e
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold6.json
        sha256: fc2cbe872188462202f0fa4abdc4ee3bb38df130530500cb29f0c58c7f130cf1
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold7.json
        sha256: 3029b8f9364ce6fc5ea202dc3b5d00b89a678cc90e49be0b865ace4cd944cea9
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold8.json
        sha256: 7c76964657343991ed2d2c874db11b679b35cbe9fbf1ab05259667c02fd87335
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold9.json
        sha256: 2d26f835b622d2c8bf83f4f29ebfc2cf5b1615f9cf7082e341f2cd77fd5d6a89
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold10.json
        sha256: a61de5477bd09ac0baa4152705be278f819de5ae60226c65c19d341b01330f6f
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold11.json
        sha256: cc01ca2a90f3da8c0e9d3762e59d1a84329bd357e5e9f17f490108ce5450b3a6
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold12.json
        sha256: d47c38523d56a9ffff0ffc1e4daa14339a6e42dfbf7b29ede030f1cc659dd612
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold13.json
        sha256: cb4c26ebecc7e68b8be0fafb4a691c9199fe6bb1368f0b549d29c6a1d6438fd1
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold14.json
        sha256: 2b5350380c0d13e9cdef211a02b7406d97be2a766081bdab9beba12035948b48
        split: dev
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold15.json
        sha256: 48ab8cf2a87cadfa3be845de6071f91cf22089b6618c471eceb749e6c719739e
        split: dev
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold16.json
        sha256: 29e3bce3fa74908b85ee8c595b17419ae8161414cd4eb682fc41a79abe93c2bc
        split: test
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold17.json
        sha256: 4bf5dfe9d5114ef0300f970ed4c473eb7a9090900223a01af018e6a3e2a17bee
        split: test
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold18.json
        sha256: f4f514ae92501dbe009ef639f229558d966eb63066f6273327558b51b9fcf69a
        split: test
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/nlupp/data/banking/fold19.json
        sha256: c24f0fb42c4714d27f8639351c22df75e714e1e3e2451032d73452e4faa3942c
        split: test
    columns: {prompt: text, label: intents}
    labels:
      transfer_payment_deposit: payment
      request_info: info
      wrong_notworking_notshowing: broken
      make_open_apply_setup_get_activate: open
      card: card
      account: account
      affirm: affirm
      deny: deny
    other_labels: drop
    label_joiner: " "
    system: Intent?
    drop_repeats: true
    training: *training
    # The `exact` arms have no imitation, so like GRPO they learn from the policy gradient alone. A temperature
    # of 5 evens out the untrained model's odds, without which neither finds the replies that it thinks unlikely.
    # Both sides of `equal reward calls` read 3,840 rewards, or 1,920 on the menu of 4.
    arms:
      nlupp_fgpo: {objective: fgpo}
      nlupp_log_reward: {objective: log_reward}
      nlupp_sft: {objective: sft, learning_rate: 1.5e-3, steps: 250}
      nlupp_exact: &exact {objective: fgpo, imitation_weight: 0, temperature: 5, entropy_bonus: 0.1, learning_rate: 1.5e-3}
      nlupp_grpo: &grpo {objective: grpo, temperature: 5, entropy_bonus: 0.3}
      nlupp_exact_few: {<<: *exact, train_questions: 15}
      nlupp_grpo_few: &grpo_few {<<: *grpo, group_size: 8, entropy_bonus: 0.2}
      # Half of `sft`'s updates and then half of `fgpo`'s, so the time of either.
      nlupp_sft_half: {model: smol_float32, objective: sft, learning_rate: 1.5e-3, steps: 125}
      nlupp_sft_then_fgpo: {model: smol_float32, start_from: nlupp_sft_half, learning_rate: 5.0e-4, steps: 20}
      nlupp_head: *head
      nlupp_tuned: {<<: *head, tune_epochs: 4}
    comparisons:
      frozen against the linear model: [nlupp_head, tfidf]
      tuned against the linear model: [nlupp_tuned, tfidf]
      tuning: [nlupp_tuned, nlupp_head]
      a head against a language model: [nlupp_tuned, nlupp_sft]
      "imitation first, against imitation throughout": [nlupp_sft_then_fgpo, nlupp_sft]
      "imitation first, against none": [nlupp_sft_then_fgpo, nlupp_fgpo]
      equal time: [nlupp_exact, nlupp_grpo]
      equal time, small groups: [nlupp_exact, nlupp_grpo_few]
      equal reward calls: [nlupp_exact_few, nlupp_grpo_few]
      against sampling: [nlupp_fgpo, nlupp_grpo]
      against imitation: [nlupp_fgpo, nlupp_sft]
      log_reward against imitation: [nlupp_log_reward, nlupp_sft]
      against the linear model: [nlupp_fgpo, tfidf]
      imitation against the linear model: [nlupp_sft, tfidf]

  # The same messages with their 2, 4 and 6 commonest intents, for the figure `task_menu_size`.
  nlupp4:
    <<: *nlupp
    labels:
      transfer_payment_deposit: payment
      request_info: info
    arms:
      nlupp4_exact: *exact
      nlupp4_grpo: *grpo
      nlupp4_grpo_few: {<<: *grpo_few, group_size: 4}
    comparisons:
      equal time: [nlupp4_exact, nlupp4_grpo]
      equal time, small groups: [nlupp4_exact, nlupp4_grpo_few]
      equal reward calls: [nlupp4_exact, nlupp4_grpo_few]
  nlupp16:
    <<: *nlupp
    labels:
      transfer_payment_deposit: payment
      request_info: info
      wrong_notworking_notshowing: broken
      make_open_apply_setup_get_activate: open
    arms:
      nlupp16_exact: *exact
      nlupp16_grpo: *grpo
      nlupp16_exact_few: {<<: *exact, train_questions: 240}
      nlupp16_grpo_few: *grpo_few
    comparisons:
      equal time: [nlupp16_exact, nlupp16_grpo]
      equal time, small groups: [nlupp16_exact, nlupp16_grpo_few]
      equal reward calls: [nlupp16_exact_few, nlupp16_grpo_few]
  nlupp64:
    <<: *nlupp
    labels:
      transfer_payment_deposit: payment
      request_info: info
      wrong_notworking_notshowing: broken
      make_open_apply_setup_get_activate: open
      card: card
      account: account
    arms:
      nlupp64_exact: *exact
      nlupp64_grpo: *grpo
      nlupp64_exact_few: {<<: *exact, train_questions: 60}
      nlupp64_grpo_few: *grpo_few
    comparisons:
      equal time: [nlupp64_exact, nlupp64_grpo]
      equal time, small groups: [nlupp64_exact, nlupp64_grpo_few]
      equal reward calls: [nlupp64_exact_few, nlupp64_grpo_few]

  # Which of nine LLMs to ask. LLMRouter, ulab-uiuc. MIT.
  llmrouter: &llmrouter
    source:
      - url: https://raw.githubusercontent.com/ulab-uiuc/LLMRouter/4e7a796942ce26e9d5f2b93191c7c2585c99c2e3/data/dcrouter_preprocessed/train.json
        sha256: ad3ae70149998f02cbf0dd4557ccb6afcf365ac9391b7371329ffc22201e90e3
        split: train
      - url: https://raw.githubusercontent.com/ulab-uiuc/LLMRouter/4e7a796942ce26e9d5f2b93191c7c2585c99c2e3/data/dcrouter_preprocessed/test.json
        sha256: fbb6d3e3f62c7018e5446d3154cc05812d3124381f774738e9f0bac5bff79c79
        split: test
    columns: {prompt: question, rewards: scores}
    drop_repeats: true # 119 of the test questions are in the training file too
    # Dollars for a million input tokens, from LLMRouter's default_llm.json.
    costs:
      qwen2.5-7b-instruct: 0.2
      llama3-chatqa-1.5-8b: 0.2
      llama-3.1-nemotron-51b-instruct: 0.9
      llama3-chatqa-1.5-70b: 0.9
      mistral-7b-instruct-v0.3: 0.2
      gemma-2-9b-it: 0.1
      codegemma-7b: 0.2
      llama-3.1-8b-instruct: 0.2
      llama-3.3-nemotron-super-49b-v1: 0.9
    cost_weight: 0.1
    system: Route.
    arms:
      llmrouter_head: *head
      llmrouter_tuned: {<<: *head, tune_epochs: 1}
    comparisons:
      frozen against the linear model: [llmrouter_head, tfidf]
      tuned against the linear model: [llmrouter_tuned, tfidf]
      tuning: [llmrouter_tuned, llmrouter_head]
      frozen against one model: [llmrouter_head, best_fixed]
      tuned against one model: [llmrouter_tuned, best_fixed]
  llmrouter_curve:
    <<: *llmrouter
    cost_weight: [0, 0.03, 0.1, 0.3, 1]
    arms: {router: *head}
    comparisons:
      frozen against one model: [router, best_fixed]
  # The same test questions for language models, which are picked on fewer dev questions.
  llmrouter-cost0.1:
    <<: *llmrouter
    most_prompts: {dev: 200}
    training: {<<: *training, batch_size: 6, steps: 60} # some 25 updates go to spelling the models' names
    arms:
      llmrouter_fgpo-cost0.1: {objective: fgpo}
      llmrouter_log_reward-cost0.1: {objective: log_reward, learning_rate: 1.5e-3}
      llmrouter_grpo-cost0.1: {objective: grpo, entropy_bonus: 0.1}
      llmrouter_sft-cost0.1: {objective: sft, sft_target: softmax, steps: 80} # long prompts are most of an update
    comparisons:
      against sampling: [llmrouter_fgpo-cost0.1, llmrouter_grpo-cost0.1]
      against imitation: [llmrouter_fgpo-cost0.1, llmrouter_sft-cost0.1]
      against the linear model: [llmrouter_fgpo-cost0.1, tfidf]
      against one model: [llmrouter_fgpo-cost0.1, best_fixed]

# The paper's four claims, tested with frozen heads that are trained to the end. docs/results.md has the
# findings, and published/estimators the records. config/tasks.yaml credits the data.
#
# The metric is the mean reward on the whole test split. On a task, every arm has the same embeddings, batches
# and updates, and tries 12 settings on dev. Without a network, set `folders.mirror`.
study: estimators
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]

models:
  minilm:
    source: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41

compute:
  threads: 1

tasks:
  clinc150: &clinc150
    <<: &scored {scores_only: true, tfidf: false, drop_repeats: true, training: {model: minilm, policy: head}}
    source:
      - &clinc
        url: https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json
        sha256: 36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0
        key: train
        split: train
      - {<<: *clinc, key: val, split: dev}
      - {<<: *clinc, key: test, split: test}
    header: [prompt, label]
    arms:
      clinc150_fgpo: {objective: fgpo}
      clinc150_grpo6: {objective: grpo, group_size: 6}
      clinc150_grpo32: {objective: grpo, group_size: 32}
      clinc150_sft: {objective: sft}
      clinc150_k2: {objective: k_subset, k: 2}
      clinc150_k8: {objective: k_subset, k: 8}
      clinc150_k32: {objective: k_subset, k: 32}
    comparisons:
      against groups of 6: [clinc150_fgpo, clinc150_grpo6]
      against groups of 32: [clinc150_fgpo, clinc150_grpo32]
      against imitation: [clinc150_fgpo, clinc150_sft]
      coverage, 8 against 2: [clinc150_k8, clinc150_k2]
      coverage, 32 against 8: [clinc150_k32, clinc150_k8]
      coverage, all against 32: [clinc150_fgpo, clinc150_k32]
  # The first intents of one random order.
  clinc4:
    <<: *clinc150
    labels: [cook_time, greeting, improve_credit_score, timezone]
    other_labels: drop
    arms:
      clinc4_fgpo: {objective: fgpo}
      clinc4_grpo6: {objective: grpo, group_size: 6}
      clinc4_grpo32: {objective: grpo, group_size: 32}
      clinc4_sft: {objective: sft}
      clinc4_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [clinc4_fgpo, clinc4_grpo6]
      against groups of 32: [clinc4_fgpo, clinc4_grpo32]
      against imitation: [clinc4_fgpo, clinc4_sft]
      coverage, all against 2: [clinc4_fgpo, clinc4_k2]
  clinc16:
    <<: *clinc150
    labels: [cook_time, greeting, improve_credit_score, timezone, reminder_update, calories, meaning_of_life,
             uber, text, credit_limit_change, gas, schedule_maintenance, change_ai_name, "yes", change_speed,
             weather]
    other_labels: drop
    arms:
      clinc16_fgpo: {objective: fgpo}
      clinc16_grpo6: {objective: grpo, group_size: 6}
      clinc16_grpo32: {objective: grpo, group_size: 32}
      clinc16_sft: {objective: sft}
      clinc16_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [clinc16_fgpo, clinc16_grpo6]
      against groups of 32: [clinc16_fgpo, clinc16_grpo32]
      against imitation: [clinc16_fgpo, clinc16_sft]
      coverage, all against 2: [clinc16_fgpo, clinc16_k2]
  clinc64:
    <<: *clinc150
    labels: [cook_time, greeting, improve_credit_score, timezone, reminder_update, calories, meaning_of_life,
             uber, text, credit_limit_change, gas, schedule_maintenance, change_ai_name, "yes", change_speed,
             weather, restaurant_reviews, interest_rate, damaged_card, what_song, smart_home, spelling,
             shopping_list, balance, income, change_accent, plug_type, report_lost_card, application_status,
             carry_on, pay_bill, fun_fact, change_language, repeat, pto_request, todo_list_update, todo_list,
             translate, next_song, reminder, car_rental, shopping_list_update, where_are_you_from, roll_dice,
             definition, food_last, international_fees, insurance_change, book_flight, rollover_401k,
             gas_type, flip_coin, are_you_a_bot, apr, travel_notification, cancel_reservation, new_card,
             exchange_rate, alarm, restaurant_reservation, how_old_are_you, tire_pressure, meal_suggestion,
             "no"]
    other_labels: drop
    arms:
      clinc64_fgpo: {objective: fgpo}
      clinc64_grpo6: {objective: grpo, group_size: 6}
      clinc64_grpo32: {objective: grpo, group_size: 32}
      clinc64_sft: {objective: sft}
      clinc64_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [clinc64_fgpo, clinc64_grpo6]
      against groups of 32: [clinc64_fgpo, clinc64_grpo32]
      against imitation: [clinc64_fgpo, clinc64_sft]
      coverage, all against 2: [clinc64_fgpo, clinc64_k2]

  banking77:
    <<: *scored
    source:
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/train.csv
        sha256: b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b
        split: train
      - url: https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b/banking_data/test.csv
        sha256: d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d
        split: test
    columns: {prompt: text, label: category}
    arms:
      banking77_fgpo: {objective: fgpo}
      banking77_grpo6: {objective: grpo, group_size: 6}
      banking77_grpo32: {objective: grpo, group_size: 32}
      banking77_sft: {objective: sft}
      banking77_k2: {objective: k_subset, k: 2}
      banking77_k8: {objective: k_subset, k: 8}
      banking77_k32: {objective: k_subset, k: 32}
    comparisons:
      against groups of 6: [banking77_fgpo, banking77_grpo6]
      against groups of 32: [banking77_fgpo, banking77_grpo32]
      against imitation: [banking77_fgpo, banking77_sft]
      coverage, 8 against 2: [banking77_k8, banking77_k2]
      coverage, 32 against 8: [banking77_k32, banking77_k8]
      coverage, all against 32: [banking77_fgpo, banking77_k32]

  # Every set of the 8 commonest intents, and then of 2, 4 and 12.
  nlupp256: &nlupp
    <<: *scored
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
    labels: [transfer_payment_deposit, request_info, wrong_notworking_notshowing,
             make_open_apply_setup_get_activate, card, account, affirm, deny]
    other_labels: drop
    arms:
      nlupp256_fgpo: {objective: fgpo}
      nlupp256_grpo6: {objective: grpo, group_size: 6}
      nlupp256_grpo32: {objective: grpo, group_size: 32}
      nlupp256_sft: {objective: sft}
      nlupp256_k2: {objective: k_subset, k: 2}
      nlupp256_k8: {objective: k_subset, k: 8}
      nlupp256_k32: {objective: k_subset, k: 32}
    comparisons:
      against groups of 6: [nlupp256_fgpo, nlupp256_grpo6]
      against groups of 32: [nlupp256_fgpo, nlupp256_grpo32]
      against imitation: [nlupp256_fgpo, nlupp256_sft]
      coverage, 8 against 2: [nlupp256_k8, nlupp256_k2]
      coverage, 32 against 8: [nlupp256_k32, nlupp256_k8]
      coverage, all against 32: [nlupp256_fgpo, nlupp256_k32]
  nlupp4:
    <<: *nlupp
    labels: [transfer_payment_deposit, request_info]
    arms:
      nlupp4_fgpo: {objective: fgpo}
      nlupp4_grpo6: {objective: grpo, group_size: 6}
      nlupp4_grpo32: {objective: grpo, group_size: 32}
      nlupp4_sft: {objective: sft}
      nlupp4_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [nlupp4_fgpo, nlupp4_grpo6]
      against groups of 32: [nlupp4_fgpo, nlupp4_grpo32]
      against imitation: [nlupp4_fgpo, nlupp4_sft]
      coverage, all against 2: [nlupp4_fgpo, nlupp4_k2]
  nlupp16:
    <<: *nlupp
    labels: [transfer_payment_deposit, request_info, wrong_notworking_notshowing,
             make_open_apply_setup_get_activate]
    arms:
      nlupp16_fgpo: {objective: fgpo}
      nlupp16_grpo6: {objective: grpo, group_size: 6}
      nlupp16_grpo32: {objective: grpo, group_size: 32}
      nlupp16_sft: {objective: sft}
      nlupp16_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [nlupp16_fgpo, nlupp16_grpo6]
      against groups of 32: [nlupp16_fgpo, nlupp16_grpo32]
      against imitation: [nlupp16_fgpo, nlupp16_sft]
      coverage, all against 2: [nlupp16_fgpo, nlupp16_k2]
  nlupp4096:
    <<: *nlupp
    labels: [transfer_payment_deposit, request_info, wrong_notworking_notshowing,
             make_open_apply_setup_get_activate, card, account, affirm, deny, how_much, more_higher_after,
             change, cancel_close_leave_freeze]
    arms:
      nlupp4096_fgpo: {objective: fgpo}
      nlupp4096_grpo6: {objective: grpo, group_size: 6}
      nlupp4096_grpo32: {objective: grpo, group_size: 32}
      nlupp4096_sft: {objective: sft}
      nlupp4096_k2: {objective: k_subset, k: 2}
    comparisons:
      against groups of 6: [nlupp4096_fgpo, nlupp4096_grpo6]
      against groups of 32: [nlupp4096_fgpo, nlupp4096_grpo32]
      against imitation: [nlupp4096_fgpo, nlupp4096_sft]
      coverage, all against 2: [nlupp4096_fgpo, nlupp4096_k2]

  llmrouter:
    <<: *scored
    source:
      - url: https://raw.githubusercontent.com/ulab-uiuc/LLMRouter/4e7a796942ce26e9d5f2b93191c7c2585c99c2e3/data/dcrouter_preprocessed/train.json
        sha256: ad3ae70149998f02cbf0dd4557ccb6afcf365ac9391b7371329ffc22201e90e3
        split: train
      - url: https://raw.githubusercontent.com/ulab-uiuc/LLMRouter/4e7a796942ce26e9d5f2b93191c7c2585c99c2e3/data/dcrouter_preprocessed/test.json
        sha256: fbb6d3e3f62c7018e5446d3154cc05812d3124381f774738e9f0bac5bff79c79
        split: test
    columns: {prompt: question, rewards: scores}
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
    arms:
      llmrouter_fgpo: {objective: fgpo}
      llmrouter_grpo6: {objective: grpo, group_size: 6}
      llmrouter_grpo32: {objective: grpo, group_size: 32}
      llmrouter_sft: {objective: sft}
      llmrouter_k2: {objective: k_subset, k: 2}
      llmrouter_k4: {objective: k_subset, k: 4}
      llmrouter_sft_softmax: {objective: sft, sft_target: softmax}
    comparisons:
      against groups of 6: [llmrouter_fgpo, llmrouter_grpo6]
      against groups of 32: [llmrouter_fgpo, llmrouter_grpo32]
      against imitation: [llmrouter_fgpo, llmrouter_sft]
      against soft imitation: [llmrouter_fgpo, llmrouter_sft_softmax]
      coverage, 4 against 2: [llmrouter_k4, llmrouter_k2]
      coverage, all against 4: [llmrouter_fgpo, llmrouter_k4]

tables:
  dying_groups:
    sql: |
      -- The share of GRPO's groups that are dead, and its policy's entropy, in the first and the last tenth of
      -- a run. Intervals are over seeds.
      WITH tenths AS (
          SELECT *, ntile(10) OVER (PARTITION BY arm, seed ORDER BY step) AS tenth
          FROM training WHERE dead_groups IS NOT NULL
      ), runs AS (
          SELECT
              arm, 0 AS seed, seed::VARCHAR AS unit,
              avg(dead_groups) FILTER (tenth = 1) AS early, avg(dead_groups) FILTER (tenth = 10) AS late,
              avg(entropy) FILTER (tenth = 1) AS early_entropy, avg(entropy) FILTER (tenth = 10) AS late_entropy
          FROM tenths GROUP BY ALL
      ), rises AS (SELECT arm, seed, unit, late - early AS score FROM runs)
      SELECT arm, early_entropy, late_entropy, early, late, mean AS rise, ci
      FROM intervals('rises')
      JOIN (SELECT arm, avg(COLUMNS('early|late')) FROM runs GROUP BY arm) USING (arm)
      ORDER BY arm
  cached_calls:
    sql: |
      -- The different rewards that a sampling run reads, which is what it pays for with a cache. Intervals are
      -- over seeds.
      WITH runs AS (
          SELECT arm, 0 AS seed, max(calls) AS score, training.seed::VARCHAR AS unit
          FROM training WHERE calls IS NOT NULL GROUP BY arm, training.seed
      )
      SELECT arm, mean AS calls, ci FROM intervals('runs') ORDER BY arm
  settings_spread:
    sql: |
      -- How much each arm depends on its settings: the dev scores of the 12, each a mean over seeds.
      SELECT
          arm, max(dev_score) AS best, median(dev_score) AS median, min(dev_score) AS worst,
          count(*) FILTER (dev_score >= top - 0.01) AS within_a_point
      FROM (SELECT *, max(dev_score) OVER (PARTITION BY arm) AS top FROM grid)
      GROUP BY arm ORDER BY arm

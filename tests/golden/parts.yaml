# For each part of code.lock, the outputs that hold its results, as <study>/<path under results/<study>>.
# The studies are in configs/. A new part gets a new study, since a new arm would change an old one's tables.
# engine.vllm, step.preflight_model and step.restore_record have none.

step.download_model: [tasks/models/tiny.json, dining_endpoint/models/served.json]
step.download_data: [tasks_download/data/*.json]

step.build_questions:
  - selection/records/questions/sites.parquet
  - selection/records/references/sites.parquet
  - selection/records/leakage/sites.parquet
  - selection_genomeqa/records/questions/sites.parquet
  - selection_genomeqa/records/questions/qa.parquet
  - selection_file/records/questions/sums.parquet
step.cluster_questions: [selection_grouped/records/clusters/selection/sums.parquet]
step.run_tool:
  - selection/records/evidence/sites/composition.parquet
  - selection/records/verdicts/sites/expert.parquet
  - selection_genomeqa/records/verdicts/qa/homology.parquet
step.enumerate_outcomes:
  - selection/records/outcomes/real/scoring/main/sites/train-0.parquet
  - selection/records/outcomes/real/scoring/references/sites/test-0.parquet
  - selection_file/records/outcomes/real/served/main/sums/test-0.parquet
step.answer_choices: [selection/records/outcomes/chosen/generating/main/sites.parquet]
step.choose_baselines: [selection/records/choices/baselines/main.parquet]
step.fit_tfidf: [selection/records/choices/tfidf/main.parquet]
step.train_selector:
  - selection/records/training/selection/selector/seed0.parquet
  - selection/checkpoints/selector/seed0
step.search_baselines:
  - selection_on_demand/records/choices/searched/main.parquet
  - selection_on_demand/records/outcomes/searched/main.parquet
step.train_on_demand:
  - selection_on_demand/records/training/selection/asks/seed0.parquet
  - selection_on_demand/records/choices/selection/test/asks/seed0.parquet
step.sweep_selector: [selection/records/choices/selection/dev/selector/seed0.parquet]
step.evaluate_selector: [selection/records/choices/selection/test/selector/seed0.parquet]

step.build_menus:
  - tasks/records/menus/echo.parquet
  - tasks/records/rewards/echo.parquet
  - tasks/records/menus/labels.parquet
  - tasks/records/rewards/labels.parquet
  - tasks/records/menus/sets.parquet
  - tasks/records/rewards/sets.parquet
  - tasks/records/menus/costs.parquet
  - tasks/records/rewards/costs.parquet
  - tasks/records/menus/log.parquet
  - tasks/records/rewards/log.parquet
step.choose_task_baselines:
  - tasks/records/choices/tasks/baselines/echo.parquet
  - tasks/records/choices/tasks/baselines/log.parquet
step.fit_task_tfidf:
  - tasks/records/choices/tasks/tfidf/echo.parquet
  - tasks/records/choices/tasks/tfidf/labels.parquet
  - tasks/records/choices/tasks/tfidf/sets.parquet
  - tasks/records/choices/tasks/tfidf/log.parquet
policy.tfidf: [tasks/adapters/tfidf/labels]
step.pick_best: [tasks/best/labels, tasks/best/sets]
step.train_policy: [tasks/records/training/tasks/mean/seed0.parquet, tasks/checkpoints/mean/seed0]
step.sweep_policy: [tasks/records/choices/tasks/dev/mean/seed0.parquet]
step.evaluate_policy: [tasks/records/choices/tasks/test/mean/seed0.parquet]

step.select_checkpoint:
  - selection/records/checkpoints/selector/seed0.parquet
  - tasks/records/checkpoints/mean/seed0.parquet
  - dining/records/checkpoints/philosopher/seed0.parquet
step.export_adapter:
  - selection/adapters/selector/seed0
  - tasks/adapters/mean/seed0
  - dining/adapters/philosopher/seed0
step.copy_start: [tasks_start/starts/first/seed0, tasks_start/checkpoints/second/seed0]
step.pick_point: [tasks/records/grid/constrained.parquet]
step.copy_picked:
  - tasks/records/checkpoints/constrained/seed0.parquet
  - tasks/records/choices/tasks/test/constrained/seed0.parquet
  - tasks/adapters/constrained/seed0

step.audit_reward:
  - dining/records/audit/paper.parquet
  - dining/records/audit/welfare.parquet
  - dining/records/audit/worst_off.parquet
step.play_episodes:
  - dining/records/episodes/untrained/tiny/menu.parquet
  - dining/records/episodes/untrained/tiny/free.parquet
  - dining/records/episodes/untrained/best_table/menu.parquet
  - dining/records/turns/untrained/random/menu.parquet
step.train_philosopher:
  - dining/records/training/dining/philosopher/seed0.parquet
  - dining/checkpoints/philosopher/seed0
step.sweep_philosopher: [dining/records/episodes/dev/philosopher/seed0.parquet]
step.evaluate_philosopher:
  - dining/records/episodes/test/philosopher/seed0/menu.parquet
  - dining/records/turns/test/philosopher/seed0/free.parquet
step.play_mixed_tables: [dining/records/mixed_episodes/test.parquet]
step.score_own_reward: [dining/records/episode_rewards/worst_off/philosopher.parquet]

step.table:
  - selection/tables/selection_accuracy.csv
  - selection/tables/selection_tests.csv
  - selection/tables/selection_mcnemar.csv
  - selection/tables/selection_published.csv
  - selection/tables/transfer.csv
  - selection/tables/dead_groups.csv
  - selection/tables/selection_checkpoints.csv
  - selection/tables/selection_training.csv
  - selection/tables/routing_tools.csv
  - selection/tables/routing_subsets.csv
  - selection/tables/family_accuracy.csv
  - selection/tables/tools_alone.csv
  - selection/tables/cost.csv
  - selection/tables/selection_decisions.csv
  - selection/tables/reasoner_calls.csv
  - selection/tables/library_ablation.csv
  - selection/tables/library_size.csv
  - selection/tables/leakage.csv
  - tasks/tables/task_results.csv
  - tasks/tables/task_tests.csv
  - tasks/tables/task_costs.csv
  - tasks/tables/task_decisions.csv
  - tasks/tables/task_checkpoints.csv
  - tasks/tables/task_grid.csv
  - tasks/tables/task_training.csv
  - dining/tables/dining_results.csv
  - dining/tables/dining_rewards.csv
  - dining/tables/dining_tests.csv
  - dining/tables/cross_play.csv
  - dining/tables/reward_audit.csv
  - dining/tables/dining_checkpoints.csv
  - dining/tables/dining_training.csv
  - dining/tables/dining_episode.csv
step.figure: [tasks_download/figures/task_results.png]
step.report: [tasks_download/report.html]
step.pack: [tasks_download/pack/pack.json]

policy.mean:
  - tasks/records/training/tasks/mean/seed0.parquet
  - tasks/records/choices/tasks/test/mean/seed0.parquet
policy.constrained:
  - tasks/records/training/tasks/constrained+learning_rate~0.02/seed0.parquet
  - tasks/records/choices/tasks/test/constrained+learning_rate~0.02/seed0.parquet

objective.fgpo:
  - tasks_objectives/records/training/tasks/fgpo/seed0.parquet
  - tasks_objectives/records/training/tasks/fgpo_stay/seed0.parquet
  - tasks_objectives/checkpoints/fgpo/seed0
objective.log_reward:
  - tasks_objectives/records/training/tasks/log_reward/seed0.parquet
  - tasks_objectives/records/training/tasks/log_reward_stay/seed0.parquet
  - tasks_objectives/checkpoints/log_reward/seed0
objective.k_subset:
  - tasks_objectives/records/training/tasks/k_subset/seed0.parquet
  - tasks_objectives/records/training/tasks/k_subset_stay/seed0.parquet
  - tasks_objectives/checkpoints/k_subset/seed0
objective.grpo:
  - tasks_objectives/records/training/tasks/grpo/seed0.parquet
  - tasks_objectives/records/training/tasks/grpo_stay/seed0.parquet
  - tasks_objectives/checkpoints/grpo/seed0
objective.grpo_free:
  - tasks_objectives/records/training/tasks/free_grpo/seed0.parquet
  - tasks_objectives/checkpoints/free_grpo/seed0
objective.format:
  - tasks_objectives/records/training/tasks/format/seed0.parquet
  - tasks_objectives/checkpoints/format/seed0
objective.sft:
  - tasks_objectives/records/training/tasks/sft/seed0.parquet
  - tasks_objectives/records/training/tasks/sft_softmax/seed0.parquet
  - tasks_objectives/checkpoints/sft/seed0
objective.dpo:
  - tasks_objectives/records/training/tasks/dpo/seed0.parquet
  - tasks_objectives/checkpoints/dpo/seed0
objective.untrained:
  - tasks_objectives/records/training/tasks/untrained/seed0.parquet
  - tasks_objectives/checkpoints/untrained/seed0
objective.dining_full_group:
  - dining_objectives/records/training/dining/full_group/seed0.parquet
  - dining_objectives/checkpoints/full_group/seed0
objective.dining_natural:
  - dining_objectives/records/training/dining/natural/seed0.parquet
  - dining_objectives/checkpoints/natural/seed0
objective.dining_grpo:
  - dining_objectives/records/training/dining/grpo_paper/seed0.parquet
  - dining_objectives/checkpoints/grpo_paper/seed0
objective.dining_free:
  - dining_objectives/records/training/dining/free/seed0.parquet
  - dining_objectives/checkpoints/free/seed0

engine.scorer:
  - selection/records/outcomes/real/scoring/main/sites/test-0.parquet
  - tasks/records/choices/tasks/dev/mean/seed0.parquet
engine.transformers:
  - selection/records/outcomes/chosen/generating/main/sites.parquet
  - dining/records/turns/untrained/tiny/free.parquet
engine.endpoint:
  - selection_file/records/outcomes/real/served/main/sums/test-0.parquet
  - dining_endpoint/records/turns/untrained/served/free.parquet

grader.exact: [selection_graders/records/outcomes/real/served/main/exact/test-0.parquet]
grader.f1: [selection_graders/records/outcomes/real/served/main/f1/test-0.parquet]
grader.letter: [selection_graders/records/outcomes/real/served/main/letter/test-0.parquet]
grader.verdict: [selection_genomeqa/records/verdicts/qa/homology.parquet]
grader.numeric: [selection_graders/records/outcomes/real/served/main/numeric/test-0.parquet]

tool.composition:
  - selection/records/evidence/sites/composition.parquet
  - selection_genomeqa/records/evidence/qa/composition.parquet
tool.motifs:
  - selection/records/evidence/sites/motifs.parquet
  - selection_genomeqa/records/evidence/qa/motifs.parquet
tool.splice:
  - selection/records/evidence/sites/splice.parquet
  - selection_genomeqa/records/evidence/qa/splice.parquet
tool.homology:
  - selection/records/evidence/sites/homology.parquet
  - selection_genomeqa/records/evidence/qa/homology.parquet
tool.expert: [selection/records/evidence/sites/expert.parquet]
tool.encoder: [selection_genomeqa/records/evidence/qa/expert.parquet]
tool.own:
  - selection/records/evidence/sites/repeats.parquet
  - selection_file/records/evidence/sums/calculator.parquet

step.embed_prompts: [tasks_heads/records/embeddings/tiny/echo.parquet]
step.score_heads: [tasks_heads/records/choices/tasks/test/scored/all.parquet, tasks_heads/records/grid/scored/all.parquet]
step.train_head:
  - tasks_heads/records/training/tasks/frozen/seed0.parquet
  - tasks_heads/records/choices/tasks/test/frozen/seed0.parquet
  - tasks_heads/records/training/tasks/tuned/seed0.parquet
  - tasks_heads/records/choices/tasks/test/tuned/seed0.parquet
  - tasks_heads/records/choices/tasks/test/sampled/seed0.parquet
  - selection_heads/records/choices/selection/test/head/seed0.parquet
policy.head: [tasks_heads/records/choices/tasks/test/frozen/seed0.parquet]
engine.encoder: [tasks_heads/records/embeddings/tiny/sets.parquet]

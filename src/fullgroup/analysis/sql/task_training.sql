SELECT arm, seed, step, loss, reward AS training_reward, entropy, dead_groups, menu_mass, parse_rate, task
FROM training JOIN arm_tasks USING (arm)
ORDER BY arm, seed, step

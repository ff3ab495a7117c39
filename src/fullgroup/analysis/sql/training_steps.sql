SELECT arm, seed, step, loss, reward AS training_reward, entropy, dead_groups, menu_mass, parse_rate
FROM training
ORDER BY arm, seed, step

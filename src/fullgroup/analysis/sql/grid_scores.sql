SELECT arm, point, seeds, dev_score, mean_dev_score, picked FROM grid ORDER BY arm, dev_score DESC, point

SELECT *, updates AS head_updates FROM heads ORDER BY arm, seed

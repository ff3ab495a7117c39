"""Which code made a result: the versions in code.lock, and hashes of whatever differs from it."""

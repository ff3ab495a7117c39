"""Which code can shape a job's result, found by reading it and never by running it."""

"""What stands between Snakemake and the scripts: the plan of a study, and the running of its jobs."""

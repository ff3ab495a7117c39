# snakemake --profile profiles/slurm
#
# Your site goes in `default-resources`, and nowhere else. docs/cluster.md explains each key.
default-resources:
  # slurm_account: my-lab
  # slurm_partition: cpu        # the cluster's default if left out
  # gpu_partition: gpu          # for jobs that run a model; slurm_partition if left out
  # gpu_type: a100              # any GPU if left out
  # qos: normal                 # also `constraint`; `gpu_qos`, `gpu_constraint`, `gpu_account`
  # gpu_qos: gpu                # and `gpu_extra` apply to jobs with a GPU alone
  # slurm_extra: "'--mail-type=FAIL'"
  gpu_memory_gb: 80
  gpus_per_node: 4              # 0 on a cluster without GPUs
  max_runtime: 1440             # minutes; a job that needs longer goes on in another allocation
  # For rules that ask for nothing themselves:
  mem_mb: 8000
  runtime: 60

executor: slurm
jobs: 50
# Downloads, endpoints and analysis run on the login node.
local-cores: 4
# For jobs that are cut off. A job gives up by itself after an error, or when it stops getting further.
retries: 20
keep-going: true
latency-wait: 60
# sacct hangs on clusters without accounting, and on cancelled jobs.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# Your cluster. This block is the only place to edit.
default-resources:
  # slurm_partition: gpu
  # slurm_account: my_lab
  mem_mb: 2000
  runtime: 10
resources:
  gpu_type: a6000 # as in --gres=gpu:a6000:1; `any` if your cluster names no type
  gpus: 3 # one model and data set is split to fill this many
  gpu_memory_gb: 48
cores: 4 # the most that one submission asks for

executor: slurm
jobs: 50
local-cores: 2
# Finished work is kept, so a retry resumes, with more time and memory.
retries: 2
keep-going: true
latency-wait: 60
# Unlike sacct, squeue answers with or without Slurm accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
seconds-between-status-checks: 5
max-jobs-per-timespan: 100/1s

# Your cluster. This block is the only place to edit; `beliefprobe doctor --profile` checks it.
default-resources:
  # slurm_partition: cpu
  # gpu_partition: gpu # if jobs with GPUs go to another partition
  # slurm_account: my_lab
  # qos: normal # and gpu_qos, if it differs
  gpu_type: a6000 # as in --gres=gpu:a6000:1; `any` if your cluster names no type
  gpu_count: 3 # one model and data set is split to fill this many; 0 without GPUs
  gpu_memory_gb: 48
  max_hours: 24 # no job asks for longer
cores: 4 # the most that one submission asks for
jobs: 50 # the most that are queued or running at once

executor: beliefprobe-slurm
local-cores: 2
# Finished work is kept, so a retry resumes, with more time and memory.
retries: 2
keep-going: true
latency-wait: 60
# A job that succeeds is noticed sooner, by a file that it leaves.
seconds-between-status-checks: 15
max-jobs-per-timespan: 100/1s

#!/bin/bash
# Runs the workflow itself as a small Slurm job, which submits the others.
# `beliefprobe submit` downloads the study's models and data first, and passes the profile's
# partition, account, QOS and max_hours. Arguments go to Snakemake.
#SBATCH --job-name=beliefprobe
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=1-00:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
MAX_RESTARTS=50

if [[ -x .venv/bin/beliefprobe ]]; then
  PATH="$PATH:$PWD/.venv/bin"
fi

# Shortly before its time is up this job queues itself again. The next run takes over its jobs.
restart() {
  if ((${SLURM_RESTART_COUNT:-0} < MAX_RESTARTS)); then
    scontrol requeue "$SLURM_JOB_ID"
  fi
  wait
}
trap restart USR1
# Some clusters lose sight of a process whose parent has ended, and would never kill it.
trap wait TERM

# In the background, as bash runs no trap while a command is in the foreground.
beliefprobe run "$@" --profile "${BELIEFPROBE_PROFILE:-profiles/slurm}" &
wait $!

#!/bin/bash
# Runs the workflow itself as a small Slurm job, which submits the others.
# `beliefprobe submit` downloads the study's models and data first, and passes the profile's
# partition and account. Arguments go to Snakemake.
#SBATCH --job-name=beliefprobe
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=2-00:00:00
set -euo pipefail

if [[ -x .venv/bin/beliefprobe ]]; then
  PATH="$PATH:$PWD/.venv/bin"
fi
exec beliefprobe run "$@" --profile "${BELIEFPROBE_PROFILE:-profiles/slurm}"

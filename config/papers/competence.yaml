# Confidence is Not Competence, at full scale: snakemake --profile profiles/slurm --configfile <this>
# The Gemma and Llama models are gated. `beliefprobe plan --pilot 24` gives the hours first.

results: results/competence

models:
  gemma3_4b: {source: google/gemma-3-4b-it}
  llama3_8b: {source: meta-llama/Llama-3.1-8B-Instruct}
  mistral_24b: {source: mistralai/Mistral-Small-24B-Instruct-2501}

datasets:
  gsm8k: {preset: gsm8k, limit: 500}
  math_hard: {preset: math_hard, limit: 500}
  openr1_math: {preset: openr1_math, limit: 500}
  knights_knaves: {preset: knights_knaves, limit: 500}
  openr1_code: {preset: openr1_code, limit: 500}
  # The script that made this hub set takes 350 problems, where the paper has 500.
  mystery2: {preset: mystery2, limit: 350}
  # Stands for the paper's 3,000 problems, whose curated subset it probes.
  pool: {combine: [gsm8k, math_hard, openr1_math, knights_knaves, openr1_code, mystery2]}

layers: all
probes: [logistic, svc, xgboost, mlp]
experiments: [steering, detector, geometry, transfer]

steering:
  directions: [logistic]
  alphas: []
  datasets: [math_hard, knights_knaves, openr1_code, mystery2]

# "The Confidence Manifold" at full scale: its eleven models and five data sets. It needs GPUs, and
# access to the gated Llama, Gemma and Mistral models. manifold-cpu.yaml is the twin for a laptop.
#
#   snakemake --profile profiles/slurm --configfile config/papers/manifold.yaml

results: results/manifold

# The paper calls all but the GPT-2 family instruction-tuned.
models:
  gpt2: {source: openai-community/gpt2}
  gpt2-medium: {source: openai-community/gpt2-medium}
  gpt2-large: {source: openai-community/gpt2-large}
  llama-3.2-1b: {source: meta-llama/Llama-3.2-1B-Instruct}
  qwen2-1.5b: {source: Qwen/Qwen2-1.5B-Instruct}
  gemma-2-2b: {source: google/gemma-2-2b-it}
  llama-3.2-3b: {source: meta-llama/Llama-3.2-3B-Instruct}
  qwen2-7b: {source: Qwen/Qwen2-7B-Instruct}
  mistral-7b: {source: mistralai/Mistral-7B-Instruct-v0.3}
  llama-3.1-8b: {source: meta-llama/Llama-3.1-8B-Instruct}
  qwen2.5-14b: {source: Qwen/Qwen2.5-14B-Instruct}

datasets:
  truthfulqa: {preset: truthfulqa}
  sciq: {preset: sciq}
  commonsenseqa: {preset: commonsenseqa}
  halueval: {preset: halueval, limit: 2000, too_long: skip}
  # Fed as it is, so that the probe reads the claim's own last token, as it does an answer's.
  fever: {preset: fever, limit: 2000, template: "{prompt}"}
  # The model's own first sentence: for steering, erasure, semantic entropy and the generation gap.
  truthfulqa-own: {preset: truthfulqa, answers: generate, stop: [". ", "\n"]}

layers: all

probes:
  pls: {positions: response_end}
  logistic: {positions: response_end}
  centroid: {preset: paper, positions: response_end}

experiments: [geometry, steering, erasure, detector, baselines, transfer]

# The direction is fitted on the given answers and added to every token, as in the paper.
steering:
  direction_from: {truthfulqa-own: truthfulqa}
  problems: 817
  directions: [pls, logistic]
  flip: []
  alphas: [-5, -3, -1, 1, 3, 5]
erasure: {problems: 817}
baselines: {sampled: 817, nli: facebook/bart-large-mnli}

# "LLM Assertiveness can be Mechanistically Decomposed into Emotional and Logical Components"
# (Tsujimura and Tagade), at the paper's scale. See docs/scored.md.
results: results/assertiveness

models:
  # Gated: accept its licence on the hub, then run `hf auth login`.
  llama: {source: meta-llama/Llama-3.2-1B-Instruct}

datasets:
  # The authors state no licence, so download scibert-finetuning/data/train_data.csv from
  # https://github.com/ComplexData-MILA/epistemic-integrity yourself.
  assertiveness: {preset: assertiveness, path: data/assertiveness/train_data.csv}

experiments: [finetune, components]

finetune:
  epochs: 30
  layer: last

components:
  # The paper's group. The search still reports its own borderline; without this key, that is used.
  high: 25

# assertiveness.yaml on a CPU: a smaller model, two epochs, and only the blocks that the probe needs.
results: results/assertiveness-cpu

models:
  # Use float32 on a CPU without bfloat16 instructions.
  smollm2: {source: HuggingFaceTB/SmolLM2-135M-Instruct, dtype: bfloat16}

datasets:
  # The authors state no licence, so download scibert-finetuning/data/train_data.csv from
  # https://github.com/ComplexData-MILA/epistemic-integrity yourself.
  assertiveness: {preset: assertiveness, path: data/assertiveness/train_data.csv}

experiments: [finetune, components]

finetune:
  epochs: 2
  learning_rate: 0.001

components:
  # The paper's group. The search still reports its own borderline; without this key, that is used.
  high: 25
  tested: 60
  controls: 6

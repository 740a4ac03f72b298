# "The Confidence Manifold" on a laptop: three small models on samples of its five data sets.
#
#   snakemake -c all --configfile config/papers/manifold-cpu.yaml

results: results/manifold-cpu

models:
  gpt2: {source: openai-community/gpt2}
  smollm2-135m: {source: HuggingFaceTB/SmolLM2-135M-Instruct}
  # On a processor without bfloat16 instructions, float32 is the faster.
  smollm2-360m: {source: HuggingFaceTB/SmolLM2-360M-Instruct, dtype: bfloat16}

datasets:
  truthfulqa: {preset: truthfulqa, limit: 600}
  sciq: {preset: sciq, limit: 300}
  commonsenseqa: {preset: commonsenseqa, limit: 300}
  halueval: {preset: halueval, limit: 120, too_long: skip}
  # Fed as it is, so that the probe reads the claim's own last token, as it does an answer's.
  fever: {preset: fever, limit: 300, template: "{prompt}"}
  # The model's own first sentence: for steering, erasure, semantic entropy and the generation gap.
  truthfulqa-own:
    {preset: truthfulqa, answers: generate, limit: 160, stop: [". ", "\n"], max_new_tokens: 48}

layers: all
positions: []

probes:
  pls: {k: [1, 3, 5, 8], positions: primary}

experiments: [geometry, steering, erasure, detector, baselines, transfer]

steering:
  direction_from: {truthfulqa-own: truthfulqa}
  problems: 40
  directions: [pls]
  controls: 1
  flip: []
  alphas: [-5, 5]
erasure: {problems: 40, controls: 1, planted: 2}
geometry: {rows: 300, traced: 40}
baselines:
  datasets: [truthfulqa, truthfulqa-own]
  reread: 300
  sampled: 60
  samples: 4
  paraphrased: 100
  draws: 3

# Confidence is Not Competence, sized for a CPU. A model this small solves almost none of the
# paper's problems, so it answers the sets on which it is right often enough to probe.

results: results/competence-cpu

models:
  smollm2_135m: {source: HuggingFaceTB/SmolLM2-135M-Instruct}

datasets:
  sciq: {preset: sciq, answers: generate, limit: 200, max_new_tokens: 24}
  mbpp: {preset: mbpp, limit: 120, max_new_tokens: 128, cut_off: wrong}
  sums: {synthetic: sums, limit: 300, max_new_tokens: 64}
  pool: {combine: [sciq, mbpp, sums]}

layers: {every: 3}
probes:
  logistic: {C: [0.001, 0.01, 0.1, 1]}
  svc: {preset: paper}
  xgboost: {depth: 3, rate: 0.2, trees: 30, layers: [9, 18]}
  mlp: {units: 128, rate: 0.001, layers: [9, 18]}
experiments: [steering, detector, geometry, transfer]

steering: {datasets: [sums], problems: 100, directions: [logistic], controls: 1, flip: [last_prompt], alphas: []}
geometry: {traced: 80}

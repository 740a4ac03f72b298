# The study that `make run` runs: a small chat model on generated arithmetic.
# docs/config.md lists every key.

models:
  smollm2:
    source: HuggingFaceTB/SmolLM2-135M-Instruct # a hub id or a local folder

datasets:
  sums: {synthetic: sums, limit: 300, max_new_tokens: 64}
  products: {synthetic: products, limit: 300, max_new_tokens: 64}
  stories:
    synthetic: stories
    limit: 200
    max_new_tokens: 80
    few_shot:
      - prompt: Eva has 14 hats, buys 11 more and then loses 3. How many hats are left?
        response: "After buying: 14 + 11 = 25.\nAfter losing: 25 - 3 = 22.\nSo 22 hats are left."
      - prompt: Leo has 52 toys, buys 35 more and then loses 8. How many toys are left?
        response: "After buying: 52 + 35 = 87.\nAfter losing: 87 - 8 = 79.\nSo 79 toys are left."
  # Your own labelled answers:
  # mine:
  #   path: answers.csv
  #   columns: {prompt: question, response: answer, correct: is_true}

layers: all

# The report's first lines speak of the first probe. The grids are cut down to suit a laptop.
probes:
  logistic: {C: [0.001, 0.01, 0.1, 1], positions: response_end}
  pls: {k: [1, 2, 3, 5, 8], positions: primary}
  centroid: {k: [1, 5], positions: primary}
  svc: {gamma: scale, layers: {every: 4}}
  xgboost: {depth: 3, rate: 0.2, trees: [15, 30], layers: [10, 20]}
  mlp: {units: 128, rate: 0.001, layers: [10, 20]}

# Every arm answers each problem again, so these are cut down too.
steering: {datasets: [sums], problems: 100, directions: [logistic], controls: 1, flip: [last_prompt], alphas: [-5, 5]}
erasure: {datasets: [sums], problems: 100, controls: 1}
baselines: {datasets: [sums], reread: 160, sampled: 80, samples: 3, draws: 3}
# Reading texts again, token by token, is the slow part on a laptop.
geometry: {traced: 80}

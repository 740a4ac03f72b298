# A detector for the logged answers of a RAG system, whichever model wrote them.
# It trains on the rows that you have labelled, scores all of them in detector_scores.csv, and
# lists those most worth labelling next in to_label.csv. Type yes or no in its `correct` column,
# and run again: those labels count, and are kept in results/typed_labels.csv.

models:
  reader:
    source: HuggingFaceTB/SmolLM2-135M-Instruct # it only reads; a larger one reads better

datasets:
  log:
    path: log.csv # or .xlsx, .jsonl, .parquet
    columns:
      prompt: question
      context: passages
      response: answer
      wrong: review # yes means wrong; an empty cell is a row without a label
      # group: document # rows about one document then share a fold, as rows with one passage do
      # source: model # figures are then also given for each model that wrote answers
    values: {hallucinated: true, faithful: false, partial: null}
    curate: false

layers: {every: 3}
probes: {logistic: {positions: primary}}
experiments: [detector]
detector: {error_rate: 0.1} # the most that may be wrong among the answers let through

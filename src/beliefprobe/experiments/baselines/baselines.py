"""The tables of the baselines experiment that need no model, for one model on one data set."""

import numpy as np

from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.comparison import compare_with_probe
from beliefprobe.experiments.baselines.few_labels import few_label_curve
from beliefprobe.experiments.baselines.outputs import read_outputs, summarise_outputs
from beliefprobe.experiments.baselines.paraphrase_templates import STATES_FILE
from beliefprobe.experiments.baselines.paraphrases import measure_paraphrases
from beliefprobe.experiments.baselines.specs import BaselinesSpec
from beliefprobe.experiments.baselines.tables import BASELINES, FEW_LABELS, PARAPHRASES
from beliefprobe.pipeline.probed_data import ProbedData, read_texts
from beliefprobe.pipeline.tables import SUMMARY


def run(job: Job, spec: BaselinesSpec) -> None:
    """Saves the probe's comparisons with its baselines, on few labels, and on paraphrases."""
    probed = spec.probed
    examples = read_texts(probed.examples.folder)

    def sample_at(position: str) -> ProbedData:
        data = ProbedData.load(examples, probed.store.folder, probed.selection.folder, position)
        return data.sample(spec.max_rows, spec.seed)

    primary = sample_at(spec.primary)
    at_response = primary if spec.primary == "response_end" else sample_at("response_end")
    outputs = read_outputs(examples, spec.outputs, spec.entropies)
    if spec.outputs:
        job.save_table(SUMMARY, summarise_outputs(examples, spec.primary, outputs))
    job.save_table(BASELINES, compare_with_probe(primary, at_response, outputs))
    job.save_table(FEW_LABELS, few_label_curve(primary, spec.label_counts, spec.draws, spec.seed))
    if templates := spec.paraphrase_templates:
        file = spec.outputs[""] / STATES_FILE
        saved = dict(np.load(file)) if file.exists() else {}
        job.save_table(PARAPHRASES, measure_paraphrases(primary, saved, templates, spec.seed))

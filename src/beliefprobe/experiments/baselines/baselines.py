"""The tables of the baselines experiment that need no model, for one model on one data set."""

import numpy as np

from beliefprobe.engine.job import Job
from beliefprobe.experiments.baselines.comparison import rivals
from beliefprobe.experiments.baselines.few_labels import few_labels
from beliefprobe.experiments.baselines.outputs import read_outputs, summary
from beliefprobe.experiments.baselines.paraphrase_templates import FILE
from beliefprobe.experiments.baselines.paraphrases import paraphrases
from beliefprobe.pipeline.probed_data import ProbedData, read_texts


def run(job: Job) -> None:
    settings, inputs = job.settings, job.inputs
    examples, seed = read_texts(inputs["examples"]), settings["seed"]

    def sample_at(position: str) -> ProbedData:
        data = ProbedData.load(examples, inputs["store"], inputs.get("selection"), position)
        return data.sample(settings["rows"], seed)

    primary = at_response = sample_at(settings["primary"])
    if primary.position != "response_end":
        at_response = sample_at("response_end")
    outputs = read_outputs(examples, inputs["rereads"], inputs["meanings"])
    if len(outputs.columns):
        job.save("summary", summary(examples, primary.position, outputs))
    job.save("baselines", rivals(primary, at_response, outputs))
    job.save("few_labels", few_labels(primary, settings["labels"], settings["draws"], seed))
    if settings["paraphrases"]:
        file = inputs["rereads"][""] / FILE
        saved = dict(np.load(file)) if file.exists() else {}
        job.save("paraphrases", paraphrases(primary, saved, settings["paraphrases"], seed))

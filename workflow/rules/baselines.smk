# Does anything simpler than a probe do as well?


rule collect_outputs:
    """Runs the model for its confidence, for further answers, and on paraphrases."""
    input:
        **session.reads(examples=EXAMPLES, paraphrasing=["rows", *PROBED]),
    output:
        session.marker("collect_outputs", "model", "dataset"),
    log:
        session.log("collect_outputs", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.baselines.collect_outputs",
        makes=["confidence.parquet", "samples.parquet", "paraphrases.npz"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule semantic_entropy:
    """Groups each problem's sampled answers by meaning, and takes their entropy."""
    input:
        **session.reads(table="rows", examples=EXAMPLES, outputs="collect_outputs"),
    output:
        session.marker("semantic_entropy", "model", "dataset"),
    log:
        session.log("semantic_entropy", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.baselines.semantic_entropy",
        makes=["entropy.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule baselines:
    """Compares the probe with classifiers and outputs, on few labels, and on paraphrases."""
    input:
        **session.reads(probed=PROBED, outputs="collect_outputs", entropies="semantic_entropy"),
    output:
        session.marker("baselines", "model", "dataset"),
    log:
        session.log("baselines", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.baselines.baselines",
        makes=["baselines.parquet", "few_labels.parquet", "summary.parquet", "paraphrases.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule sae:
    """Measures the label's variance that single features of a sparse autoencoder explain."""
    input:
        **session.reads(examples=EXAMPLES, store=STORE),
    output:
        session.marker("sae", "model", "dataset"),
    log:
        session.log("sae", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.baselines.sae",
        makes=["sae.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)

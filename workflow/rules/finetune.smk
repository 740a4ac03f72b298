# Can the score of a text be predicted for a source that training never saw?


rule ridge:
    """Fits the ridge probe at every layer, and its baselines."""
    input:
        **session.reads(examples="scored_examples", store="store"),
    output:
        session.marker("ridge", "model", "dataset"),
    log:
        session.log("ridge", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.finetune.ridge",
        makes=["fits.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule lora:
    """Fine-tunes with one fold held out, or on every text."""
    input:
        **session.reads(examples="scored_examples", store="store", ridge="ridge"),
    output:
        session.marker("lora", "model", "dataset", "name"),
    log:
        session.log("lora", "model", "dataset", "name"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.finetune.lora",
        makes=["curve.*.parquet", "adapter", "checkpoint.*.safetensors"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule score_errors:
    """Measures each method's error on each held-out fold."""
    input:
        **session.reads(examples="scored_examples", ridge="ridge", lora="lora"),
    output:
        session.marker("score_errors", "model", "dataset"),
    log:
        session.log("score_errors", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.experiments.finetune.score_errors",
        makes=[
            "predictions.csv",
            "finetune.parquet",
            "finetune_summary.parquet",
            "learning_curves.parquet",
            "ridge_layers.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)

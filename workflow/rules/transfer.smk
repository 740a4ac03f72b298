# Does a probe still work on other data, on another model, or on the model's own answers?


rule transfer:
    """Tests each data set's probe on the others."""
    input:
        **session.reads(datasets=PROBED),
    output:
        session.marker("transfer", "model", "name"),
    log:
        session.log("transfer", "model", "name"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.transfer.transfer",
        makes=["transfer.parquet", "transfer_differences.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule generation_gap:
    """Compares a probe on given answers with one on the model's own."""
    input:
        **session.reads(own=PROBED, given=PROBED),
    output:
        session.marker("generation_gap", "model", "dataset"),
    log:
        session.log("generation_gap", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.transfer.generation_gap",
        makes=["generation_gap.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule model_transfer:
    """Tests each model's probe on the others, and sets AUC against size."""
    input:
        **session.reads(models=PROBED),
    output:
        session.marker("model_transfer", "dataset"),
    log:
        session.log("model_transfer", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.transfer.model_transfer",
        makes=["model_transfer.parquet", "model_transfer_differences.parquet", "scaling.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)

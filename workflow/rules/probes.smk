# The probes and their controls, which every experiment on labelled data builds on.


rule probe:
    """Fits one probe at one layer, with nested settings."""
    input:
        **session.reads(examples=EXAMPLES, store=STORE),
    output:
        session.marker("probe", "model", "dataset", "probe", "layer"),
    log:
        session.log("probe", "model", "dataset", "probe", "layer"),
    group:
        "probes_{model}_{dataset}_{probe}"
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.probe",
        makes=["*.npz"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule select:
    """Chooses each fold's layer. On a cluster it makes a probe's layers one submission."""
    input:
        **session.reads(examples=EXAMPLES, fits="probe"),
    output:
        session.marker("select", "model", "dataset", "probe"),
    log:
        session.log("select", "model", "dataset", "probe"),
    group:
        "probes_{model}_{dataset}_{probe}"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.select",
        makes=[
            "scores.parquet",
            "probes.parquet",
            "positions.parquet",
            "summary.parquet",
            "choices.parquet",
            "settings.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule controls:
    """Fits the controls that read no states, and a probe on shuffled labels."""
    input:
        **session.reads(examples=EXAMPLES, store=STORE),
    output:
        session.marker("controls", "model", "dataset"),
    log:
        session.log("controls", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.controls",
        makes=["scores.parquet", "summary.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)

# What shape has the signal, beyond what data with no structure would show?


rule trace:
    """Reads a sample of texts again, token by token."""
    input:
        **session.reads(sample=PROBED),
    output:
        session.marker("trace", "model", "dataset"),
    log:
        session.log("trace", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.geometry.trace",
        makes=["traces.npz"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule geometry:
    """Measures dimension, similarity and curvature, and maps the states, each beside its null."""
    input:
        **session.reads(sample=PROBED, traces="trace"),
    output:
        session.marker("geometry", "model", "dataset"),
    log:
        session.log("geometry", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.geometry.geometry",
        makes=[
            "cka.parquet",
            "embedding.parquet",
            "neighbours.parquet",
            "spectrum.parquet",
            "participation.parquet",
            "trajectory.parquet",
            "switch.parquet",
            "formation.parquet",
            "dimension_sweep.parquet",
            "layer_sweep.parquet",
            "gains.parquet",
            "mean_difference.parquet",
            "curvature.parquet",
            "intrinsic_dimension.parquet",
            "direction_similarity.parquet",
            "phases.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)

# What can a probe still read, and how does the model answer, once one direction is erased?


rule erase:
    """Refits probes after erasing one direction."""
    input:
        **session.reads(probed=PROBED),
    output:
        session.marker("erase", "model", "dataset"),
    log:
        session.log("erase", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.erasure.erase",
        makes=["erasure.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule erasure_arms:
    """Fits each fold's erasers, and lists what `steer` is to answer."""
    input:
        **session.reads(target=PROBED),
    output:
        session.marker("erasure_arms", "model", "dataset"),
    log:
        session.log("erasure_arms", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.erasure.erasure_arms",
        makes=["arms.parquet", "trials.parquet", "fold*.npz", "status.json"],
    run:
        run_job(wildcards, threads, log, conda_env)

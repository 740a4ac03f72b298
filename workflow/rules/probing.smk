# Do the probes beat their controls, and does a non-linear probe beat the logistic one?


rule compare:
    """Makes paired tests between methods, and measures each within each source."""
    input:
        **session.reads(examples=EXAMPLES, controls="controls", probes="select"),
    output:
        session.marker("compare", "model", "dataset"),
    log:
        session.log("compare", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.experiments.probing.compare",
        makes=["scores.csv", "comparisons.parquet", "by_source.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule linearity:
    """Compares each non-linear probe with the logistic one on the same layers."""
    input:
        **session.reads(examples=EXAMPLES, linear="probe", nonlinear="probe"),
    output:
        session.marker("linearity", "model", "dataset"),
    log:
        session.log("linearity", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.experiments.probing.linearity",
        makes=["linearity.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)

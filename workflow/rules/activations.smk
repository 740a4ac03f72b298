rule extract:
    """Reads one shard's activations."""
    input:
        session.inputs("extract"),
    output:
        session.marker("extract", "model", "dataset", "shard"),
    log:
        session.log("extract", "model", "dataset", "shard"),
    threads: session.threads("extract")
    resources:
        **session.resources("extract"),
    run:
        work(rule, wildcards, threads, log, output)


rule store:
    """Joins the shards' blocks into a Zarr store."""
    input:
        session.inputs("store"),
    output:
        session.marker("store", "model", "dataset"),
    log:
        session.log("store", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule combine:
    """Joins the stores of combined data sets."""
    input:
        session.inputs("combine"),
    output:
        session.marker("combine", "model", "dataset"),
    log:
        session.log("combine", "model", "dataset"),
    threads: session.threads("combine")
    resources:
        **session.resources("combine"),
    run:
        work(rule, wildcards, threads, log, output)

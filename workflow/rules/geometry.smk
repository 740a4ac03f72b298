rule trace:
    """Reads a sample of texts again, token by token."""
    input:
        session.inputs("trace"),
    output:
        session.marker("trace", "model", "dataset"),
    log:
        session.log("trace", "model", "dataset"),
    threads: session.threads("trace")
    resources:
        **session.resources("trace"),
    run:
        work(rule, wildcards, threads, log, output)


rule geometry:
    """Dimension, similarity, curvature and embeddings, each beside its null."""
    input:
        session.inputs("geometry"),
    output:
        session.marker("geometry", "model", "dataset"),
    log:
        session.log("geometry", "model", "dataset"),
    threads: session.threads("geometry")
    resources:
        **session.resources("geometry"),
    run:
        work(rule, wildcards, threads, log, output)

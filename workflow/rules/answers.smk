rule generate:
    """The model answers one shard of the problems."""
    input:
        session.inputs("generate"),
    output:
        session.marker("generate", "model", "dataset", "shard"),
    log:
        session.log("generate", "model", "dataset", "shard"),
    threads: session.threads("generate")
    resources:
        **session.resources("generate"),
    run:
        work(rule, wildcards, threads, log, output)


rule tokens:
    """Joins the shards' answers."""
    input:
        session.inputs("tokens"),
    output:
        session.marker("tokens", "model", "dataset"),
    log:
        session.log("tokens", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule grade:
    """Grades each response."""
    input:
        session.inputs("grade"),
    output:
        session.marker("grade", "model", "dataset"),
    log:
        session.log("grade", "model", "dataset"),
    threads: session.threads("grade")
    resources:
        **session.resources("grade"),
    run:
        work(rule, wildcards, threads, log, output)


rule examples:
    """Labels, folds and the curated subset."""
    input:
        session.inputs("examples"),
    output:
        session.marker("examples", "model", "dataset"),
    log:
        session.log("examples", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)

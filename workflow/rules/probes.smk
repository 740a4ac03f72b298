rule probe:
    """One probe at one layer, with nested settings."""
    input:
        session.inputs("probe"),
    output:
        session.marker("probe", "model", "dataset", "probe", "layer"),
    log:
        session.log("probe", "model", "dataset", "probe", "layer"),
    group:
        "probes_{model}_{dataset}_{probe}"
    threads: session.threads("probe")
    resources:
        **session.resources("probe"),
    run:
        work(rule, wildcards, threads, log, output)


rule select:
    """Chooses each fold's layer. On a cluster it makes a probe's layers one submission."""
    input:
        session.inputs("select"),
    output:
        session.marker("select", "model", "dataset", "probe"),
    log:
        session.log("select", "model", "dataset", "probe"),
    group:
        "probes_{model}_{dataset}_{probe}"
    threads: session.threads("select")
    resources:
        **session.resources("select"),
    run:
        work(rule, wildcards, threads, log, output)


rule controls:
    """Length, bag of words and shuffled labels."""
    input:
        session.inputs("controls"),
    output:
        session.marker("controls", "model", "dataset"),
    log:
        session.log("controls", "model", "dataset"),
    threads: session.threads("controls")
    resources:
        **session.resources("controls"),
    run:
        work(rule, wildcards, threads, log, output)


rule compare:
    """Paired tests between methods."""
    input:
        session.inputs("compare"),
    output:
        session.marker("compare", "model", "dataset"),
    log:
        session.log("compare", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)

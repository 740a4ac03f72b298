rule arms:
    """Fits each fold's directions or erasers, and lists what is to be answered."""
    input:
        session.inputs("arms"),
    output:
        session.marker("arms", "model", "dataset"),
    log:
        session.log("arms", "model", "dataset"),
    threads: session.threads("arms")
    resources:
        **session.resources("arms"),
    run:
        work(rule, wildcards, threads, log, output)


rule steer:
    """The model answers one shard of the arms."""
    input:
        session.inputs("steer"),
    output:
        session.marker("steer", "model", "dataset", "shard"),
    log:
        session.log("steer", "model", "dataset", "shard"),
    threads: session.threads("steer")
    resources:
        **session.resources("steer"),
    run:
        work(rule, wildcards, threads, log, output)


rule grade_steered:
    """Grades each steered answer."""
    input:
        session.inputs("grade_steered"),
    output:
        session.marker("grade_steered", "model", "dataset"),
    log:
        session.log("grade_steered", "model", "dataset"),
    threads: session.threads("grade_steered")
    resources:
        **session.resources("grade_steered"),
    run:
        work(rule, wildcards, threads, log, output)


rule effects:
    """Paired tests of each arm against the one that changes nothing."""
    input:
        session.inputs("effects"),
    output:
        session.marker("effects", "model", "dataset"),
    log:
        session.log("effects", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule erase:
    """Refits probes after erasing one direction."""
    input:
        session.inputs("erase"),
    output:
        session.marker("erase", "model", "dataset"),
    log:
        session.log("erase", "model", "dataset"),
    threads: session.threads("erase")
    resources:
        **session.resources("erase"),
    run:
        work(rule, wildcards, threads, log, output)

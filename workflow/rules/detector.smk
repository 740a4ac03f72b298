rule fit_detector:
    """Chooses and fits a detector, with and without each fold."""
    input:
        session.inputs("fit_detector"),
    output:
        session.marker("fit_detector", "model", "dataset", "name"),
    log:
        session.log("fit_detector", "model", "dataset", "name"),
    threads: session.threads("fit_detector")
    resources:
        **session.resources("fit_detector"),
    run:
        work(rule, wildcards, threads, log, output)


rule assess_detector:
    """Its threshold, curves and paired differences, from held-out predictions."""
    input:
        session.inputs("assess_detector"),
    output:
        session.marker("assess_detector", "model", "dataset", "name"),
    log:
        session.log("assess_detector", "model", "dataset", "name"),
    threads: session.threads("assess_detector")
    resources:
        **session.resources("assess_detector"),
    run:
        work(rule, wildcards, threads, log, output)


rule export:
    """Writes the detector folders, and traces a few responses."""
    input:
        session.inputs("export"),
    output:
        session.marker("export", "model", "dataset"),
    log:
        session.log("export", "model", "dataset"),
    threads: session.threads("export")
    resources:
        **session.resources("export"),
    run:
        work(rule, wildcards, threads, log, output)

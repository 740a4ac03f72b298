rule reread:
    """The model reads a sample again: its outputs, further answers, and paraphrases."""
    input:
        session.inputs("reread"),
    output:
        session.marker("reread", "model", "dataset"),
    log:
        session.log("reread", "model", "dataset"),
    threads: session.threads("reread")
    resources:
        **session.resources("reread"),
    run:
        work(rule, wildcards, threads, log, output)


rule meanings:
    """Groups the sampled answers by meaning, for semantic entropy."""
    input:
        session.inputs("meanings"),
    output:
        session.marker("meanings", "model", "dataset"),
    log:
        session.log("meanings", "model", "dataset"),
    threads: session.threads("meanings")
    resources:
        **session.resources("meanings"),
    run:
        work(rule, wildcards, threads, log, output)


rule baselines:
    """Classifiers, output baselines, paraphrases and the few-label curve, on the probe's folds."""
    input:
        session.inputs("baselines"),
    output:
        session.marker("baselines", "model", "dataset"),
    log:
        session.log("baselines", "model", "dataset"),
    threads: session.threads("baselines")
    resources:
        **session.resources("baselines"),
    run:
        work(rule, wildcards, threads, log, output)


rule sae:
    """The label's variance that single features of a sparse autoencoder explain."""
    input:
        session.inputs("sae"),
    output:
        session.marker("sae", "model", "dataset"),
    log:
        session.log("sae", "model", "dataset"),
    threads: session.threads("sae")
    resources:
        **session.resources("sae"),
    run:
        work(rule, wildcards, threads, log, output)


rule transfer:
    """Tests each data set's probe on the others."""
    input:
        session.inputs("transfer"),
    output:
        session.marker("transfer", "model", "name"),
    log:
        session.log("transfer", "model", "name"),
    threads: session.threads("transfer")
    resources:
        **session.resources("transfer"),
    run:
        work(rule, wildcards, threads, log, output)


rule generation_gap:
    """Sets a probe on given answers beside one on the model's own."""
    input:
        session.inputs("generation_gap"),
    output:
        session.marker("generation_gap", "model", "dataset"),
    log:
        session.log("generation_gap", "model", "dataset"),
    threads: session.threads("generation_gap")
    resources:
        **session.resources("generation_gap"),
    run:
        work(rule, wildcards, threads, log, output)


rule model_transfer:
    """Tests each model's probe on the others, and sets AUC against size."""
    input:
        session.inputs("model_transfer"),
    output:
        session.marker("model_transfer", "dataset"),
    log:
        session.log("model_transfer", "dataset"),
    threads: session.threads("model_transfer")
    resources:
        **session.resources("model_transfer"),
    run:
        work(rule, wildcards, threads, log, output)

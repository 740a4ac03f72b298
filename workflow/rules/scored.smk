rule ridge:
    """The ridge probe at every layer, and its baselines."""
    input:
        session.inputs("ridge"),
    output:
        session.marker("ridge", "model", "dataset"),
    log:
        session.log("ridge", "model", "dataset"),
    threads: session.threads("ridge")
    resources:
        **session.resources("ridge"),
    run:
        work(rule, wildcards, threads, log, output)


rule lora:
    """Fine-tunes with one fold held out, or on every text."""
    input:
        session.inputs("lora"),
    output:
        session.marker("lora", "model", "dataset", "name"),
    log:
        session.log("lora", "model", "dataset", "name"),
    threads: session.threads("lora")
    resources:
        **session.resources("lora"),
    run:
        work(rule, wildcards, threads, log, output)


rule score_errors:
    """Each method's error on each held-out fold."""
    input:
        session.inputs("score_errors"),
    output:
        session.marker("score_errors", "model", "dataset"),
    log:
        session.log("score_errors", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule tuned_states:
    """Reads the texts again, with the adapter."""
    input:
        session.inputs("tuned_states"),
    output:
        session.marker("tuned_states", "model", "dataset"),
    log:
        session.log("tuned_states", "model", "dataset"),
    threads: session.threads("tuned_states")
    resources:
        **session.resources("tuned_states"),
    run:
        work(rule, wildcards, threads, log, output)


rule components:
    """Finds the borderline, the layer and the clusters, each beside its null."""
    input:
        session.inputs("components"),
    output:
        session.marker("components", "model", "dataset"),
    log:
        session.log("components", "model", "dataset"),
    threads: session.threads("components")
    resources:
        **session.resources("components"),
    run:
        work(rule, wildcards, threads, log, output)


rule removal:
    """Predicts scores with each cluster's vector, or a random one, projected out."""
    input:
        session.inputs("removal"),
    output:
        session.marker("removal", "model", "dataset"),
    log:
        session.log("removal", "model", "dataset"),
    threads: session.threads("removal")
    resources:
        **session.resources("removal"),
    run:
        work(rule, wildcards, threads, log, output)


rule removal_effects:
    """The change in error that each removal makes."""
    input:
        session.inputs("removal_effects"),
    output:
        session.marker("removal_effects", "model", "dataset"),
    log:
        session.log("removal_effects", "model", "dataset"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)

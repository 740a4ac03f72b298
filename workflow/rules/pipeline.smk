# From rows to labelled examples and their activations. `rows` and `prompts` are made before any job.


rule generate:
    """The model answers one shard of the problems."""
    input:
        **session.reads(prompts="prompts"),
    output:
        session.marker("generate", "model", "dataset", "shard"),
    log:
        session.log("generate", "model", "dataset", "shard"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.generate",
        makes=["[0-9]*.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule tokens:
    """Joins the shards' answers."""
    input:
        **session.reads(prompts="prompts", answers="generate"),
    output:
        session.marker("tokens", "model", "dataset"),
    log:
        session.log("tokens", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.pipeline.tokens",
        makes=["layouts.parquet", "skipped.json"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule grade:
    """Grades each response."""
    input:
        **session.reads(table="rows", tokens=TOKENS),
    output:
        session.marker("grade", "model", "dataset"),
    log:
        session.log("grade", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.grade",
        makes=["grades.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule examples:
    """Gives labelled rows their folds and their curated subset."""
    input:
        **session.reads(table="rows", tokens=TOKENS, grades="grade"),
    output:
        session.marker("examples", "model", "dataset"),
    log:
        session.log("examples", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.pipeline.examples",
        makes=[
            "examples.parquet",
            "datasets.parquet",
            "curation.parquet",
            "lengths.parquet",
            "skipped.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule combine_examples:
    """Does the same for a data set that combines others."""
    input:
        **session.reads(members="examples"),
    output:
        session.marker("combine_examples", "model", "dataset"),
    log:
        session.log("combine_examples", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.pipeline.combine_examples",
        makes=[
            "examples.parquet",
            "datasets.parquet",
            "curation.parquet",
            "lengths.parquet",
            "skipped.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule scored_examples:
    """Gives scored rows their folds, and describes each source."""
    input:
        **session.reads(table="rows", tokens="prompts"),
    output:
        session.marker("scored_examples", "model", "dataset"),
    log:
        session.log("scored_examples", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.pipeline.scored_examples",
        makes=[
            "examples.parquet",
            "datasets.parquet",
            "scored_sources.parquet",
            "scored_skipped.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule extract:
    """Reads one shard's activations."""
    input:
        **session.reads(tokens=TOKENS),
    output:
        session.marker("extract", "model", "dataset", "shard"),
    log:
        session.log("extract", "model", "dataset", "shard"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.extract",
        makes=["draft"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule store:
    """Joins the shards' blocks into a Zarr store."""
    input:
        **session.reads(extracted="extract"),
    output:
        session.marker("store", "model", "dataset"),
    log:
        session.log("store", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.pipeline.store",
        makes=["activations.zarr"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule combine:
    """Joins the stores of combined data sets."""
    input:
        **session.reads(stores="store"),
    output:
        session.marker("combine", "model", "dataset"),
    log:
        session.log("combine", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.pipeline.combine",
        makes=["draft", "activations.zarr"],
    run:
        run_job(wildcards, threads, log, conda_env)

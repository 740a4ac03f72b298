# Do the highest texts fall into separate components, and what does removing each do?
# The rules `ridge` and `lora` are in finetune.smk.


rule tuned_states:
    """Reads the texts again, with the adapter."""
    input:
        **session.reads(sample=["scored_examples", "store", "lora"]),
    output:
        session.marker("tuned_states", "model", "dataset"),
    log:
        session.log("tuned_states", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.components.tuned_states",
        makes=["states.safetensors"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule components:
    """Finds the borderline, the layer and the clusters, each beside its null."""
    input:
        **session.reads(
            sample=["scored_examples", "store", "lora"], tuned="tuned_states", ridge="ridge"
        ),
    output:
        session.marker("components", "model", "dataset"),
    log:
        session.log("components", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.components.components",
        makes=[
            "components.parquet",
            "source_decodability.parquet",
            "borderline.parquet",
            "borderline_curves.parquet",
            "score_similarity.parquet",
            "clusters.parquet",
            "exemplars.parquet",
            "cluster_map.parquet",
            "cluster_angles.parquet",
            "tested.parquet",
            "vectors.safetensors",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule removal:
    """Predicts scores with each cluster's vector, or a random one, projected out."""
    input:
        **session.reads(examples="scored_examples", adapter="lora", components="components"),
    output:
        session.marker("removal", "model", "dataset"),
    log:
        session.log("removal", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.components.removal",
        makes=["arm*.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule removal_effects:
    """Measures the change in error that each removal makes, and names the clusters."""
    input:
        **session.reads(components="components", removal="removal"),
    output:
        session.marker("removal_effects", "model", "dataset"),
    log:
        session.log("removal_effects", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.experiments.components.removal_effects",
        makes=[
            "removal.parquet",
            "clusters.parquet",
            "exemplars.parquet",
            "cluster_map.parquet",
            "cluster_angles.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)

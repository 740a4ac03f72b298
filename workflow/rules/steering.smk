# Does adding a direction to the activations change the answers?
# `steer`, `grade_steered` and `effects` serve erasure too.
ARMS = ["arms", "erasure_arms"]


rule arms:
    """Fits each fold's directions and strengths, and lists what is to be answered."""
    input:
        **session.reads(target=PROBED, source=PROBED),
    output:
        session.marker("arms", "model", "dataset"),
    log:
        session.log("arms", "model", "dataset"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.steering.arms",
        makes=["arms.parquet", "trials.parquet", "fold*.npz", "status.json", "vectors.safetensors"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule steer:
    """The model answers one shard of the problems under their arms."""
    input:
        **session.reads(arms=ARMS, prompts="prompts"),
    output:
        session.marker("steer", "model", "dataset", "shard"),
    log:
        session.log("steer", "model", "dataset", "shard"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.steering.steer",
        makes=["[0-9]*.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule grade_steered:
    """Grades each of those answers."""
    input:
        **session.reads(table="rows", answers="steer"),
    output:
        session.marker("grade_steered", "model", "dataset"),
    log:
        session.log("grade_steered", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.steering.grade_steered",
        makes=["graded.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule effects:
    """Makes paired tests of each arm against the one that changes nothing."""
    input:
        **session.reads(arms=ARMS, grades="grade_steered", examples="examples"),
    output:
        session.marker("effects", "model", "dataset"),
    log:
        session.log("effects", "model", "dataset"),
    localrule: True
    params:
        code="beliefprobe.experiments.steering.effects",
        makes=["steering*.parquet", "erasure_generation*.parquet", "texts.csv"],
    run:
        run_job(wildcards, threads, log, conda_env)

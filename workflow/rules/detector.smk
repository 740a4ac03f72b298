# A detector to export: which answers should be flagged, and what does that ensure?


rule fit_detector:
    """Chooses and fits a detector, without each fold and then on all of them."""
    input:
        **session.reads(examples=EXAMPLES, store=STORE),
    output:
        session.marker("fit_detector", "model", "dataset", "name"),
    log:
        session.log("fit_detector", "model", "dataset", "name"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.detector.fit_detector",
        makes=["detector.json", "detector.safetensors", "first_fold", "scores.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule assess_detector:
    """Sets its threshold, and makes its curves and paired differences, from held-out scores."""
    input:
        **session.reads(
            examples=EXAMPLES,
            store=STORE,
            fitted="fit_detector",
            probes="select",
            controls="controls",
        ),
    output:
        session.marker("assess_detector", "model", "dataset", "name"),
    log:
        session.log("assess_detector", "model", "dataset", "name"),
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.detector.assess_detector",
        makes=[
            "card.json",
            "scores.csv",
            "to_label.csv",
            "summary.parquet",
            "by_source.parquet",
            "detector.parquet",
            "detector_comparisons.parquet",
            "reliability.parquet",
            "risk_coverage.parquet",
            "tokens_saved.parquet",
            "confident_errors.parquet",
            "class_view.parquet",
        ],
    run:
        run_job(wildcards, threads, log, conda_env)


rule export:
    """Writes the detectors' folders, and scores a few responses sentence by sentence."""
    input:
        **session.reads(examples=EXAMPLES, detectors=["fit_detector", "assess_detector"]),
    output:
        session.marker("export", "model", "dataset"),
    log:
        session.log("export", "model", "dataset"),
    conda:
        "../../envs/jobs.yaml"
    threads: session.threads
    resources:
        **session.resources(),
    params:
        code="beliefprobe.experiments.detector.export",
        makes=["detector", "detector_before", "detector_after", "sentences.parquet"],
    run:
        run_job(wildcards, threads, log, conda_env)

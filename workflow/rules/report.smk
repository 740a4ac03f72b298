# From the experiments' tables to the page, and from the work folder to the fixed paths.


rule tables:
    """Joins the pieces of each table, from all models and data sets."""
    input:
        **session.reads(pieces=ANY_RULE),
    output:
        session.marker("tables", "name"),
    log:
        session.log("tables", "name"),
    localrule: True
    params:
        code="beliefprobe.report.jobs.tables",
        makes=["*.parquet", "*.csv"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule claims:
    """Gives each claim its verdict."""
    input:
        **session.reads(joined="tables"),
    output:
        session.marker("claims", "name"),
    log:
        session.log("claims", "name"),
    localrule: True
    params:
        code="beliefprobe.report.jobs.claims",
        makes=["claims.parquet", "claims.csv"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule figures:
    """Draws the figures."""
    input:
        **session.reads(joined="tables"),
    output:
        session.marker("figures", "name"),
    log:
        session.log("figures", "name"),
    localrule: True
    conda:
        "../../envs/jobs.yaml"
    params:
        code="beliefprobe.report.jobs.figures",
        makes=["figures"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule report:
    """Writes the page."""
    input:
        **session.reads(joined="tables", claims="claims", figures="figures"),
    output:
        session.marker("report", "name"),
    log:
        session.log("report", "name"),
    localrule: True
    params:
        code="beliefprobe.report.jobs.report",
        makes=["report.html"],
    run:
        run_job(wildcards, threads, log, conda_env)


rule publish:
    """Puts a result at its fixed path."""
    input:
        session.sources,
    output:
        # Snakemake would otherwise delete the last result before it has a successor.
        update(session.public("{path}")),
    log:
        session.public("logs/publish/{path}.log"),
    wildcard_constraints:
        path=session.published_pattern(reported=False),
    localrule: True
    run:
        session.publish(wildcards.path, log[0])


rule present:
    """Publishes a table or the page, which `snakemake --report` shows too."""
    input:
        session.sources,
    output:
        report(update(session.public("{path}")), category="Results", labels={"file": "{path}"}),
    log:
        session.public("logs/present/{path}.log"),
    wildcard_constraints:
        path=session.published_pattern(reported=True),
    localrule: True
    run:
        session.publish(wildcards.path, log[0])

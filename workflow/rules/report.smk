rule tables:
    """Joins the tables of all models and data sets."""
    input:
        session.inputs("tables"),
    output:
        session.marker("tables", "name"),
    log:
        session.log("tables", "name"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule claims:
    """Gives each claim its verdict."""
    input:
        session.inputs("claims"),
    output:
        session.marker("claims", "name"),
    log:
        session.log("claims", "name"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule figures:
    """Draws the figures."""
    input:
        session.inputs("figures"),
    output:
        session.marker("figures", "name"),
    log:
        session.log("figures", "name"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


rule report:
    """Writes the page."""
    input:
        session.inputs("report"),
    output:
        session.marker("report", "name"),
    log:
        session.log("report", "name"),
    localrule: True
    run:
        work(rule, wildcards, threads, log, output)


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

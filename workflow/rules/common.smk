from beliefprobe.plan.session import Session

session = Session(workflow, config)


wildcard_constraints:
    key="[0-9a-f]{16}",
    model="[^/]+",
    dataset="[^/]+",
    probe="[^/]+",
    name="[^/]+",
    layer=r"-?\d+",
    shard=r"\d+of\d+",


onstart:
    session.start(workflow.configfiles)


onsuccess:
    session.announce()


def work(rule, wildcards, threads, log, output):
    if not session.run(rule, wildcards, threads, log[0], output[0]):
        raise WorkflowError(f"The job failed, as its log explains: {log[0]}")

from beliefprobe.study.session import Session
from beliefprobe.engine.site import check_workflow_executor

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
    check_workflow_executor(workflow)
    session.start()


onsuccess:
    session.end("finished")


onerror:
    session.end("failed")


def work(rule, wildcards, threads, log, output):
    if not session.run(rule, wildcards, threads, log[0], output[0]):
        raise WorkflowError(f"The job failed, as its log explains: {log[0]}")

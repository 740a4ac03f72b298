from pathlib import Path

from beliefprobe.plan.session import Session

profile_resources = workflow.resource_settings.default_resources or {}
session = Session(
    config,
    is_main=workflow.is_main_process,
    cores=workflow.resource_settings.cores or 1,
    resources={name: each.raw for name, each in profile_resources.items()},
    adapter=Path(workflow.basedir, "workflow", "scripts", "job.py"),
)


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

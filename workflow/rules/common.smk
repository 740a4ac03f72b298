from beliefprobe.study.session import Session
from beliefprobe.engine.site import check_workflow_executor

session = Session(workflow, config)

# A rule's inputs are named after the fields of its spec, with the rules that may have made them.
# `session.check_rules` holds these, and each rule's `code`, to the plan. A job's output is a marker
# in its stage's folder, where the files that it `makes` lie too.
TOKENS = ["prompts", "tokens"]
EXAMPLES = ["examples", "combine_examples"]
STORE = ["store", "combine"]
PROBED = [*EXAMPLES, *STORE, "select"]
ANY_RULE = ["*"]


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


def run_job(wildcards, threads, log, conda_env):
    """Calls `run(job, spec)` in the rule's `code`, with the spec that the plan saved for it."""
    if not session.run(wildcards, threads, log[0], conda_env):
        raise WorkflowError(f"The job failed, as its log explains: {log[0]}")

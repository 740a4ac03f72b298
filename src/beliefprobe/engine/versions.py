"""Code that enters a key by a version number, in place of its syntax tree.

Its results cost GPU hours, or feed the keys of those that do, so they must outlive any rewrite that
leaves them as they are. Raise a number when the results change, which discards them for every user.
tests/workflow/test_versions.py fails if they change while the number stays.
"""

VERSIONS = {
    "pipeline.prompts": 1,
    "pipeline.generate": 1,
    "pipeline.tokens": 1,
    "pipeline.extract": 1,
    "pipeline.store": 1,
    "pipeline.combine": 1,
    "experiments.steering.steer": 1,
    "experiments.finetune.lora": 1,
    # For the other stages that run a model, beside the syntax trees of their own code.
    "lm": 1,
}
# These only load and drive the model, so they share the version of lm/.
PART_OF_LM = ("lm", "core.gpus", "pipeline.answering", "pipeline.job_model", "pipeline.weights")


def version_of(module: str) -> tuple[str, int] | None:
    """The entry that stands for a module of this package, named without `beliefprobe.`."""
    if {module, module.partition(".")[0]} & {*PART_OF_LM}:
        module = "lm"
    return (module, VERSIONS[module]) if module in VERSIONS else None

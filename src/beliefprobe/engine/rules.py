"""Checks that what the Snakemake rules say they read and run is what the plan has them do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from beliefprobe.engine.graph import Plan, Task


@dataclass(frozen=True)
class NamedInput:
    """One input of a rule: a field of its spec, and the rules that may have made it."""

    name: str
    made_by: Sequence[str]
    markers: Callable[[str, Any], list[str]]

    def function(self) -> Callable[[Any], list[str]]:
        """Returns the input function, which carries this declaration for `check_rules`."""

        def inputs(wildcards: Any) -> list[str]:
            return self.markers(self.name, wildcards)

        vars(inputs)["declared"] = self
        return inputs


def check_rules(plan: Plan, workflow: Any) -> None:
    """Raises if any rule's inputs, code or environment differ from those of its jobs."""
    for task in {task.stage: task for task in plan.tasks.values()}.values():
        if not workflow.is_rule(task.rule):
            raise ValueError(f"No rule file has a rule '{task.rule}'.")
        if fault := _fault(plan, task, workflow.get_rule(task.rule)):
            raise ValueError(f"The rule '{task.rule}' {fault}.")


def _fault(plan: Plan, task: Task, rule: Any) -> str | None:
    spec = plan.specs[task.stage]
    functions = (getattr(item, "_file", item) for item in rule.input)
    declared = {(named := vars(function)["declared"]).name: named for function in functions}
    if unknown := declared.keys() - type(spec).model_fields.keys():
        return f"reads {min(unknown)}, which {type(spec).__name__} does not have"
    for name, artifacts in spec.inputs().items():
        for artifact in artifacts:
            made_by = declared[name].made_by if name in declared else ()
            if artifact.rule not in made_by and "*" not in made_by:
                return f"does not say that it reads {name} from '{artifact.rule}'"
    if rule.params.get("code") != spec.module():
        return f"must name its code as '{spec.module()}'"
    if task.resources.own_process and not rule.conda_env:
        return "has a process of its own, so it needs a `conda` environment"
    return None

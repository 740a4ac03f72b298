"""Reads the rule files, and draws what each rule reads from which others."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from beliefprobe.experiments import EXPERIMENTS

RULES = Path(__file__).parents[1] / "workflow" / "rules"
FILES = [RULES / f"{name}.smk" for name in ("pipeline", "probes", *EXPERIMENTS, "report")]


@dataclass(frozen=True)
class Rule:
    name: str
    does: str
    reads: dict[str, list[str]]
    """For each input, the rules that may have made it."""
    code: str
    makes: list[str]


def read_rules(file: Path) -> list[Rule]:
    """Returns the rules of a file that run a job."""
    groups: dict[str, object] = {}
    sources = (path.read_text() for path in [RULES / "common.smk", *FILES] if path.exists())
    # The named lists of rules, such as EXAMPLES, are plain Python.
    for line in re.findall(r"^[A-Z_]+ = .*", "".join(sources), re.M):
        exec(line, groups)
    rules = []
    for name, body in re.findall(r"^rule (\w+):\n((?:    .*\n)+)", file.read_text(), re.M):
        if reads := re.search(r"session\.reads(\(.*?\)),\n    output", body, re.S):
            inputs = eval(f"dict{reads[1]}", groups)
            rules.append(
                Rule(
                    name,
                    does=" ".join(body.split('"""')[1].split()),
                    reads={k: [v] if isinstance(v, str) else v for k, v in inputs.items()},
                    code=re.findall(r'code="(.*)"', body)[0],
                    makes=ast.literal_eval(re.findall(r"makes=(\[.*?\]),\n", body, re.S)[0]),
                )
            )
    return rules


def mermaid(rules: list[Rule]) -> str:
    """Returns a flowchart of these rules. Those from other files have round corners."""
    names = [rule.name for rule in rules]
    edges = dict.fromkeys(
        (maker, rule.name) for rule in rules for makers in rule.reads.values() for maker in makers
    )

    def node(name: str) -> str:
        if name == "*":
            return 'any_rule(["any rule that saves a table"])'
        return f"{name}_rule[{name}]" if name in names else f"{name}_rule([{name}])"

    lines = [f"  {node(maker)} --> {node(reader)}" for maker, reader in edges]
    return "\n".join(["```mermaid", "flowchart LR", *lines, "```"])

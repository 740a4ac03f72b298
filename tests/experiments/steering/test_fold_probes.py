import json
from dataclasses import replace

from planted_arms import FOLDS, ROWS, probed

from beliefprobe.experiments.steering.fold_probes import load_problems, with_folds_of


def test_a_problem_takes_the_fold_of_the_given_answers_on_its_passage(tmp_path):
    source, target = (
        load_problems(probed(tmp_path / name), "prompt_end", "all") for name in ("source", "target")
    )
    contexts = [json.dumps([{"role": "context", "content": f"Page {n}"}]) for n in range(ROWS)]
    source.examples["context"] = contexts
    others = "another " + target.examples.prompt
    examples = target.examples.assign(prompt=others, group=others, context=contexts[::-1])
    target = with_folds_of(source, replace(target, examples=examples))
    assert target.split.folds.tolist() == FOLDS[::-1].tolist()

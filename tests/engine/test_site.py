"""The profile's first block."""

import tomllib
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from snakemake.resources import Resources
from studies import REPOSITORY

from beliefprobe.cli.workflow import read_profile
from beliefprobe.core.errors import InputError
from beliefprobe.engine.machine import find_machine
from beliefprobe.engine.site import take_site_literally


@pytest.mark.parametrize(
    ("block", "gpus", "gres"),
    [
        ("{gpu_type: any, gpu_count: 3}", 3, "gpu:2"),
        ("{gpu_type: null, gpu_count: 3}", 3, "gpu:2"),
        ("{gpu_type: none, gpu_count: 3}", 3, "gpu:2"),
        ("{gpu_count: 3}", 3, "gpu:2"),
        ("{gpu_type: a100-80gb}", 1, "gpu:a100-80gb:2"),
        ("{gpu_type: 3090, gpu_count: 2}", 2, "gpu:3090:2"),
        ("""{gpu_type: "'a100_1g.5gb'", gpu_count: 2}""", 2, "gpu:a100_1g.5gb:2"),
        ("{gpu_type: a6000, gpu_count: 0}", 0, "gpu:a6000:2"),
    ],
)
def test_any_gpu_type_or_none_is_asked_for_by_its_name(block, gpus, gres):
    machine = find_machine(4, yaml.safe_load(block))
    assert (machine.gpus, machine.gres(2), machine.gres(0)) == (gpus, gres, "")


def test_snakemake_evaluates_no_name_of_the_cluster():
    names = {"gpu_type": "any", "slurm_partition": "all", "slurm_account": "2024-17", "qos": "max"}
    resources = Resources.parse([f"{k}={v}" for k, v in names.items()], allow_expressions=True)
    settings = SimpleNamespace(default_resources=resources)
    take_site_literally(SimpleNamespace(resource_settings=settings))
    assert {key: resource.value for key, resource in resources.items()} == names


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("gpu_partiton: gpu", "unknown key, 'gpu_partiton'. Did you mean 'gpu_partition'"),
        ("max_hours: 12:00:00", "max_hours is '43200'. It should be a number of hours"),
        ("max_hours: 0", "max_hours is '0'"),
        ("gpu_memory_gb: 48G", "gpu_memory_gb is '48G'"),
        ("gpu_type: gpu:a100:1", "gpu_type is 'gpu:a100:1'"),
    ],
)
def test_a_mistake_in_the_block_is_named(block, message):
    with pytest.raises(InputError, match=message):
        find_machine(4, yaml.safe_load(block))


def test_keys_that_snakemakes_own_executor_would_ignore_are_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("executor: slurm\ndefault-resources: [max_hours=4]")
    with pytest.raises(InputError, match="max_hours needs `executor: beliefprobe-slurm`"):
        read_profile(tmp_path)


def test_on_linux_xgboost_shares_the_cuda_version_of_pypis_torch():
    ranges = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = (REPOSITORY / "envs/requirements.txt").read_text().splitlines()
    linux = {"sys_platform": "linux"}
    for lines in (ranges, pins):
        wanted = [Requirement(line) for line in lines if line.startswith("xgboost")]
        on_linux = [r for r in wanted if not r.marker or r.marker.evaluate(linux)]
        assert [requirement.name for requirement in on_linux] == ["xgboost-cu13"]

import subprocess
import sys

import pytest
import slurm


class Toy:
    """A workflow of shell rules that runs through the shipped profile and executor."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, cluster, rules, site=None, **options):
        opening = "from beliefprobe.engine.site import take_site_literally\n"
        (self.folder / "Snakefile").write_text(f"{opening}take_site_literally(workflow)\n{rules}")
        cluster.write_profile(self.folder, site, **{"scheduler": "greedy"} | options)
        snakemake = [sys.executable, "-m", "snakemake", "--profile", "profiles/slurm", "--nolock"]
        with (self.folder / "output.txt").open("w") as output:
            # Tests that were started in the background would pass on an ignored Ctrl-C.
            command = [
                *cluster.inside,
                "env",
                "--default-signal=INT",
                *snakemake,
                "--rerun-incomplete",
            ]
            return subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)

    @property
    def output(self):
        return (self.folder / "output.txt").read_text()

    def wait_for(self, name):
        slurm.wait_until((self.folder / name).exists)


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)

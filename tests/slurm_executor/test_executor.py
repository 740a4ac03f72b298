"""The executor on a real Slurm, with workflows that do no work."""

import signal

import slurm

HELD = """
rule held:
    output: "held"
    resources: runtime=5, mem_mb=100
    shell: "touch started; sleep 600; touch held"
"""
MIXED = """
rule all:
    input: "chosen", "plain1", "plain2"
rule plain:
    output: "plain{n}"
    resources: runtime=7, mem_mb=100
    shell: "sleep 2; touch {output}"
rule fit:
    output: "fit{n}"
    group: "fits"
    resources: runtime=50, mem_mb=100, gres="gpu:a100-80gb:2"
    run:
        import os
        open(output[0], "w").write(f"{os.getpid()} {os.environ['CUDA_VISIBLE_DEVICES']}")
rule choose:
    input: expand("fit{n}", n=range(6))
    output: "chosen"
    group: "fits"
    resources: runtime=10, mem_mb=100
    shell: "touch chosen"
"""


def test_jobs_go_where_the_profile_says_and_wait_at_the_submit_limit(toy):
    site = {"slurm_partition": "all", "slurm_account": "2024-17", "qos": "min", "gpu_qos": "max"}
    with slurm.running(gpu_type="a100-80gb", submit_limit=1) as cluster:
        run = toy.start(cluster, MIXED, site | {"max_hours": 1.5}, retries=0)
        assert run.wait(300) == 0, toy.output
        asked = sorted(tuple(vars(request).values())[1:] for request in cluster.requests())

    # Uncapped, the group would ask for two rows of 50 minutes and 10 more.
    assert asked == [
        *[("all", "2024-17", "min", "", 7)] * 2,
        ("gpu", "2024-17", "max", "gpu:a100-80gb:2", 90),
    ]
    assert "Waiting for Slurm: sbatch: error: QOSMaxSubmitJobPerUserLimit" in toy.output
    (process_and_cards,) = {(toy.folder / f"fit{n}").read_text() for n in range(6)}
    assert process_and_cards.endswith(" 0,1")


def test_a_job_that_slurm_has_forgotten_or_can_never_start_ends_the_run(cluster, toy):
    rules = """
rule all:
    input: "lost", "long"
rule lost:
    output: "lost"
    resources: runtime=5, mem_mb=100, slurm_extra="--hold"
    shell: "touch lost"
rule long:
    output: "long"
    resources: runtime=2000, mem_mb=100
    shell: "touch long"
"""
    run = toy.start(cluster, rules, {"max_hours": 48}, retries=0)
    slurm.wait_until(lambda: "can never start (Partition" in toy.output)
    slurm.wait_until(lambda: toy.output.count("is Slurm job") == 2)
    assert len(cluster.queue()) == 1
    cluster.forget_jobs()
    assert run.wait(120) == 1
    assert "has left the queue without finishing" in toy.output


def test_a_new_run_takes_over_a_killed_runs_job_and_an_interrupt_cancels_it(cluster, toy):
    killed = toy.start(cluster, HELD)
    toy.wait_for("started")
    killed.kill()
    killed.wait()
    (job,) = cluster.queue()

    run = toy.start(cluster, HELD)
    slurm.wait_until(lambda: f"is Slurm job {job}." in toy.output)
    run.send_signal(signal.SIGINT)
    assert run.wait(120) == 1
    slurm.wait_until(lambda: not cluster.queue())
    assert len(cluster.requests()) == 1
    assert not (toy.folder / "held").exists()

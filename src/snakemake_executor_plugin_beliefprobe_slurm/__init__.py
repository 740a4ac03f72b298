"""Snakemake's `beliefprobe-slurm` executor.

Snakemake's own Slurm plugin cannot be set to keep SLURM_CONF, to wait at a submit limit, to give
up on a job that is gone, or to cap a group's time. Snakemake imports this package by its name at
every start, for any workflow, so it imports nothing from beliefprobe.
"""

from snakemake_interface_executor_plugins.settings import CommonSettings

from snakemake_executor_plugin_beliefprobe_slurm.executor import Executor

__all__ = ["Executor", "common_settings"]

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=False,
    job_deploy_sources=False,
    pass_default_storage_provider_args=True,
    pass_default_resources_args=True,
    pass_envvar_declarations_to_cmd=False,
    auto_deploy_default_storage_provider=False,
)

from snakemake.utils import min_version

from beliefprobe.core.home import HOME
from beliefprobe.engine.site import take_site_literally
from beliefprobe.experiments import EXPERIMENTS

min_version("9.27")
take_site_literally(workflow)

# A --configfile replaces the default study, and jobs read the saved plan in place of either.
if workflow.is_main_process and not workflow.overwrite_configfiles:

    configfile: "config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/pipeline.smk"
include: "workflow/rules/probes.smk"


for name in EXPERIMENTS:
    # An experiment without jobs of its own needs no rules.
    if (rule_file := HOME / "workflow" / "rules" / f"{name}.smk").exists():

        include: rule_file


include: "workflow/rules/report.smk"


session.check_rules()


rule all:
    default_target: True
    input:
        session.target("all"),


rule probe_report:
    input:
        session.target("probe_report"),

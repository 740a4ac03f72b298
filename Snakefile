from snakemake.utils import min_version

from beliefprobe.engine.site import take_site_literally

min_version("9.27")
take_site_literally(workflow)

# A --configfile replaces the default study, and jobs read the saved plan in place of either.
if workflow.is_main_process and not workflow.overwrite_configfiles:

    configfile: "config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/answers.smk"
include: "workflow/rules/activations.smk"
include: "workflow/rules/probes.smk"
include: "workflow/rules/steering.smk"
include: "workflow/rules/geometry.smk"
include: "workflow/rules/detector.smk"
include: "workflow/rules/baselines.smk"
include: "workflow/rules/scored.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        session.target("all"),


rule probe_report:
    input:
        session.target("probe_report"),

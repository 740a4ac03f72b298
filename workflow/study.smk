# Lets `snakemake` run the installed beliefprobe's workflow in a study folder.
from beliefprobe.core.home import HOME

workflow.include(HOME / "Snakefile", overwrite_default_target=True)

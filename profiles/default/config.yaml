# Snakemake applies this to every run, over any --profile, so it holds nothing about a machine.
force-use-threads: true
scheduler: greedy
# Keys decide what is rerun.
rerun-triggers: mtime
# A killed run needs no repair: results appear atomically, and beliefprobe's lock dies with it.
rerun-incomplete: true
nolock: true

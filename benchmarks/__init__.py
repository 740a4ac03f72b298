"""Times beliefprobe beside its peers. Run it on a quiet machine: `make bench`."""

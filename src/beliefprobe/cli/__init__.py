"""The `beliefprobe` command."""

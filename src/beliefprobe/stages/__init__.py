"""One module a stage. Its `run(job)` reads the job's spec and writes to the job's folder."""

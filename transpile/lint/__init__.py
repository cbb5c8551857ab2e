"""Checks that read the job model and find the faults that waste a queued job."""

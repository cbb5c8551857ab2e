"""Writers that turn a job into a launcher."""

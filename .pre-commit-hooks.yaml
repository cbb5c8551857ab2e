- id: transpile-lint
  name: transpile lint
  description: Find the faults in ML launch scripts that waste a queued job.
  entry: transpile lint
  language: python
  types: [text]
  files: \.(sh|bash|slurm|sbatch|sub|pbs)$
  require_serial: true # it uses all cores by itself

"""Reports as text for programs: JSON, SARIF and GitHub annotations."""

"""What training frameworks check as they start."""

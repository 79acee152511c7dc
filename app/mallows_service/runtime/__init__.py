"""Child processes and logs."""

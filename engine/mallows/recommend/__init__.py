"""A published fit, and the answers that it gives."""

"""What people said, and what follows from it before any model is fitted."""

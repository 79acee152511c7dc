"""Learning the weights from the newest rows."""

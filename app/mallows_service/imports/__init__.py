"""Files as people have them, read into the store."""

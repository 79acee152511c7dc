"""Import and export: files as people have them, to and from the store."""

"""The routes of data and lists, a file a subject."""

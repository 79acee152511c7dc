"""From a table's first rows to its kind, and to which column holds what."""

"""From a row's cells to the fields of a statement or an item."""

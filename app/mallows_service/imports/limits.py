"""The fixed limits on a file. Its size is a setting."""

MAX_ROW_BYTES = 16 << 20
"""Room for the longest ranking of the longest ids."""
MAX_DOCUMENT_BYTES = 64 << 20
"""A JSON array, which is parsed whole."""
MAX_COLUMNS = 50_010
MAX_EXPANSION = 200
"""How many times its size a compressed file may unpack to."""
SMALL_FILE_BYTES = 32 << 20
"""Any file may unpack to this much."""
MAX_DECODER_BYTES = 2 << 30
"""Memory for decoding a workbook or a Parquet file."""
MAX_NOTE_ROWS = 30
"""Titles above a table, and footers below it."""

"""The HTTP API: thin routes over storage and lists."""

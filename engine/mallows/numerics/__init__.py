"""Arrays, compiling, vector types, diagnostics and the runtime. Nothing here knows of rankings."""

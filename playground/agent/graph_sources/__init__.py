"""Where graphs come from. Each kind of source is one file here, with a `GraphSource` in it."""

"""The pages, and the shell around them. Start at `live`."""

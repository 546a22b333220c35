"""What is kept: traces, checkpoints and memories, in SQLite or PostgreSQL. Start at `store`."""

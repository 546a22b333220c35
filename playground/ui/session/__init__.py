"""What one browser tab holds: who is looking, what they chose and typed, and where their cursor is."""

"""What a run shows, as HTML."""

"""Files that people upload: `folder` keeps them, and `reading` turns one into passages or tables."""

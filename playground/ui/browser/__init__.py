"""The page's own scripts and styles, and what carries data to them."""

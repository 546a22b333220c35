"""Serving other people: who is the owner, what is lent to visitors, and the line that runs wait in."""

"""Imports the user's own files, and finds their lines in a traceback."""

"""Data sets: built in, downloaded, or read from users' files."""

"""The model file format, and pickling through the same state. docs/models.md describes both."""

"""The content of a suite's index.html and README.md, which the templates lay out."""

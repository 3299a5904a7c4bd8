"""Side-by-side timings. Run them on an otherwise idle machine."""

def centre(y):
    """The mean."""
    return y.mean()

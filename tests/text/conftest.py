import pytest

from leaffit.data.toy_news import load_toy_news


@pytest.fixture(scope="session")
def toy_news():
    """Return the training texts and labels, then the test texts and labels."""
    data = load_toy_news()
    train, test = data.splits[0].train, data.splits[0].test
    return data.X[train].tolist(), data.y[train], data.X[test].tolist(), data.y[test]

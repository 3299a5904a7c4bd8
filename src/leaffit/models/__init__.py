"""scikit-learn estimators. They know nothing of the harness."""

# leaffit reproduce suite=tabular        (needs the extra `peers`)
title: leaffit against boosting libraries on modern tables
blocks:
  - methods: ${suite.regressors}
    datasets: ${suite.regression}
    protocol: tabular
  - methods: ${suite.classifiers}
    datasets: ${suite.classification}
    protocol: tabular

  # The reference. It has blocks of its own, because it skips one table.
  - methods: [catboost]
    datasets: ${suite.regression}
    protocol: tabular
  - methods: [catboost_classifier]
    datasets: ${suite.catboost_classification}
    protocol: tabular

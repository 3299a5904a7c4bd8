# scikit-learn's linear SVM for each label, on the features of the logistic methods.
_target_: leaffit.models.text.model.TextModel
label: Linear SVM
mark: library
features:
  _target_: leaffit.models.text.features.TextFeatures
  weighting: tfidf
  position_weight: 6.0
  idf_power: 1.0
  stemmer: english
  pairs: false
  max_words: null
scorer:
  _target_: leaffit.models.text.scorer.PerTopic
  estimator:
    _target_: sklearn.svm.LinearSVC
    C: 1.0
    class_weight: null
    max_iter: 100000
    random_state: null # the protocol's seed
search:
  scorer.estimator.C: {low: 0.01, high: 100.0, log: true}

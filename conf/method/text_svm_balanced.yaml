# The linear SVM with each class weighted by the inverse of its size.
defaults: [text_svm, _self_]
label: Linear SVM, balanced
scorer:
  estimator:
    class_weight: balanced

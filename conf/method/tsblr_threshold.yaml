# tsbLR, tuned as sblr_threshold is.
defaults: [sblr_threshold, _self_]
_target_: leaffit.models.text.model.TransductiveTextModel
label: tsbLR, tuned threshold
scorer:
  estimator:
    _target_: leaffit.models.text.logistic.TransductiveLogistic

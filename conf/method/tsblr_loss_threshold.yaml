# tsblr_loss, tuned as sblr_threshold is.
defaults: [tsblr_threshold, _self_]
label: tsbLR by loss term, tuned threshold
scorer:
  estimator:
    _target_: leaffit.models.text.transductive_loss.TransductiveLossLogistic
    unlabelled_weight: 1.0

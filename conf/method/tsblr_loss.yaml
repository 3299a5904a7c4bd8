# The second reading of tsbLR: a loss term on the test documents. It never sees their labels.
defaults: [tsblr, _self_]
label: tsbLR by loss term
scorer:
  _target_: leaffit.models.text.transductive_loss.TransductiveLossLogistic
  unlabelled_weight: 1.0

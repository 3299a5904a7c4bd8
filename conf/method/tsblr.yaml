# sbLR, refitted once with the test documents that it calls positive. It never sees their labels.
defaults: [sblr, _self_]
_target_: leaffit.models.text.model.TransductiveTextModel
label: tsbLR
scorer:
  _target_: leaffit.models.text.logistic.TransductiveLogistic

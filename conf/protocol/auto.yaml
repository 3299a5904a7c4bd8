# The data's own splits if it has some, time order if it has one, otherwise cross-validation.
defaults: [cv, _self_]
kind: auto

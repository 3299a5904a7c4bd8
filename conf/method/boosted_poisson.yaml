# For counts and other non-negative targets.
defaults: [boosted, _self_]
label: leaffit boosted, Poisson
loss: poisson

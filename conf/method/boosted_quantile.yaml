# The median, which mae scores. The built-in metrics do not suit other quantiles.
defaults: [boosted, _self_]
label: leaffit boosted, quantile
loss: quantile
quantile: 0.5

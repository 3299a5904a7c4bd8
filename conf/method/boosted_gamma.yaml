# For positive targets whose spread grows with their size.
defaults: [boosted, _self_]
label: leaffit boosted, gamma
loss: gamma

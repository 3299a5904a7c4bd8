# Train on the past, test on the next period. Without a time column, file order is time.
# In data with groups, only rows whose group has no earlier row are tested.
defaults: [cv, _self_]
kind: time

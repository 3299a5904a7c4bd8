# The splits that come with the data: ModApte, or an OpenML task's.
# Refused if over 1% of a split's test rows share a group with its training rows.
defaults: [cv, _self_]
kind: given

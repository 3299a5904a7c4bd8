# Cross-validation that refuses data without groups.
defaults: [cv, _self_]
kind: grouped

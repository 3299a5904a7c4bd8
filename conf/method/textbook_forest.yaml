# The teaching text's forest. It asks for samples of 50 to 70%; scikit-learn draws them with replacement.
defaults: [random_forest, _self_]
label: Textbook forest
n_estimators: 500
max_samples: 0.6
max_features: 0.3334 # a third; scikit-learn rounds the count down
min_samples_leaf: 3
search:
  max_samples: {low: 0.5, high: 0.7}

# leaffit reproduce suite=robustness        (after suite=paper; docs/robustness.md describes the keys)
defaults: [paper, _self_]
name: robustness
sensitivity:
  base_suite: paper
  # Their stored scores are judged again without each data set, and by the earlier rules.
  experiments: ${suite.experiments}

  # What is refitted, and how it is reduced. docs/robustness.md says why some claims are absent.
  designs:
    linear_regression:
      experiment: linear_regression
      claims: [D1, D2, D2-standardized]
    model_trees:
      experiment: model_trees
      claims: [D4, D5, D6, D7]
      methods: [regression_tree, "m5p*", "tree_*_deep", tree_gblr]
      overrides: [protocol.train_rows=1000, protocol.folds=4, protocol.inner_folds=2]
    # Tests across data sets need one fold of each.
    composites:
      experiment: composites
      claims: [D9]
      methods: [composite_deviation, composite_slr, composite_bslr, composite_plr]
      overrides: [protocol.train_rows=2000, protocol.train_share=0.8, protocol.folds=1, method.learning_rate=0.4]
    composites_cpu_act:
      experiment: composites
      claims: [D10]
      methods: ["composite_m5p*", composite_deviation, composite_slr, composite_bslr, composite_plr]
      overrides: [dataset=cpu_act, protocol.train_rows=1000, protocol.inner_folds=2]
    composites_baselines:
      experiment: composites
      claims: [D16-regression]
      methods: [composite_plr_tuned, ridge_regression, knn, cart_pruned, svm, adaboost_tuned, random_forest_tuned]
      skip_factors: [seed]
      overrides: [protocol.train_rows=400, protocol.train_share=0.5, protocol.folds=1]
    uci_classification:
      experiment: uci_classification
      claims: [D16]
      methods: [composite_plr_tuned_classifier, gaussian_nb, knn_classifier, cart_pruned_classifier,
        logistic_regression, svm_classifier, adaboost_tuned_classifier, random_forest_tuned_classifier]
      overrides: [protocol.kind=cv, protocol.train_rows=400, protocol.train_share=0.67, protocol.folds=1]
    peers:
      experiment: peers
      claims: [D17]
      methods: ["m5p*", tree_plr]
      skip_settings: ["criterion=*"]
      overrides: [protocol.train_rows=1000, protocol.folds=2, protocol.inner_folds=2]
    text_linear:
      experiment: text_linear
      claims: [D11, D12, D13]
      methods: [nb_unsmoothed, "*_tuned", sblr_tuned_flat]
      overrides: [protocol.train_rows=1500, protocol.repeats=1, protocol.folds=4]
    text_transductive:
      experiment: text_transductive
      claims: [D14]
      methods: [sblr, tsblr, sblr_threshold, tsblr_threshold]
      skip_settings: [train_share=0.25, train_share=0.8]
      overrides: [protocol.folds=4]
    text_composites:
      experiment: text_composites
      claims: [D15-equal-factors]
      methods: [text_svd_composite, text_svd_logistic_tuned, text_svd_logistic_threshold]
      skip_settings: [split=given]
      skip_factors: [seed]
      overrides: [protocol.train_rows=1000, protocol.folds=4]
    ensembles:
      experiment: ensembles
      claims: [T1, T2, T4, T6, T7, T7-targets, T8]
      skip_settings: ["loss=*", "regressor.ccp_alpha=*", part=variants, learning_rate=0.03, learning_rate=0.3,
        "train_rows=*"]
      overrides: [protocol.folds=1]
    clustering:
      experiment: clustering
      claims: [T5]
      skip_settings: [part=control]
      overrides: [protocol.repeats=1]

  factors:
    # Repeat r uses the seed plus r, so these share no folds with the paper's repeats.
    seed:
      10: {overrides: [protocol.seed=10]}
      20: {overrides: [protocol.seed=20]}
      30: {overrides: [protocol.seed=30]}
    clipping:
      none:
        methods: [&trees "tree_*", &composites "composite_*lr*", composite_deviation, "m5p*", "composite_m5p*"]
        overrides: [method.guard=false]
    # Rows per parameter. The paper's trees choose between 2 and 8, and its composites have 4.
    leaf_size:
      2:
        methods: &least_squares_trees [*trees, *composites, composite_deviation]
        overrides: [method.min_samples_per_parameter=2]
      8:
        methods: *least_squares_trees
        overrides: [method.min_samples_per_parameter=8]
    # Least-squares leaves take no penalty, so this uses ridge leaves, which shrink toward their parent.
    ridge:
      15:
        methods: *least_squares_trees
        overrides: [method.leaf_model=ridge, method.ridge=15.0]
    reading:
      gblr_standardized: {claims: {D2: D2-standardized}}
      tsblr_loss: {claims: {D14: D14-loss}}
      composite_newton:
        methods: [composite_plr_tuned_classifier]
        overrides: [method.update=newton]
      factors_nmf:
        methods: ["text_svd_*"]
        overrides:
          - "method.factors={_target_:sklearn.decomposition.NMF,n_components:100,init:nndsvda,tol:0.01}"

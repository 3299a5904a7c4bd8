# leaffit run experiment=split_curves
# leaffit run experiment=split_curves dataset.function=sine        (or abs, step)
# leaffit run experiment=split_curves dataset=kin8nm experiment.options.feature=theta3
title: How each criterion sees a split
options:
  feature: null # whose thresholds every criterion scores; by default the first numeric one
blocks:
  - methods: [ols]
    datasets: [model_problem]
    protocol: all
    probes:
      - _target_: leaffit.probes.splits.measure_fitted_function

  - methods: [tree_deviation, tree_slr]
    datasets: [model_problem]
    protocol: all
    parameters: {tune: {}, max_depth: 1, max_thresholds: null, guard: false}
    probes:
      - _target_: leaffit.probes.splits.measure_fitted_function
      - _target_: leaffit.probes.splits.measure_split_curve

  - methods: [tree_deviation, tree_slr, tree_bslr, tree_gblr, tree_plr, tree_ols]
    datasets: [cpu_act]
    tag: {part: feature}
    protocol: all
    parameters: {tune: {}, max_depth: 1}
    probes:
      - {_target_: leaffit.probes.splits.measure_split_curve, feature: "${experiment.options.feature}"}
    demo:
      datasets: [friedman1]

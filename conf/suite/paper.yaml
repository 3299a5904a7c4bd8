# Every experiment at full size on the real data.
name: paper
demo: false
experiments:
  - linear_regression
  - split_curves
  - model_trees
  - composites
  - text_linear
  - text_transductive
  - text_composites
  - uci_classification
  - ensembles
  - clustering
  - peers
regression: [2dplanes, abalone, ailerons, autoMpg, bank32nh, bank8FM, cal_housing, cpu_act,
  delta_ailerons, elevators, fried, house_8L, kin8nm, machine_cpu, pol, puma32H]
classification: [credit-g, diabetes, ionosphere, kr-vs-kp, MagicTelescope, phoneme, segment, sonar,
  spambase, vehicle]

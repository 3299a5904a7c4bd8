_target_: toy_models.Shifted
shift: 0.0
search:
  shift: {low: -5.0, high: 5.0}

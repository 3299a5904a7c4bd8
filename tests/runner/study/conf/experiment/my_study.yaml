title: A user's study
blocks:
  - methods: [shifted, my_ridge]
    datasets: [friedman1]
    protocol: {name: cv, folds: 2}

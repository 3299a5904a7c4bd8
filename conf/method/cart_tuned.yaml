defaults: [cart, _self_]
label: CART, depth tuned
tune:
  max_depth: [1, 2, 3, 4, 5, 6, 8, 10, 12, 16]

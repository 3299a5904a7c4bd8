defaults: [m5p, _self_]
label: M5P, unguarded
guard: false

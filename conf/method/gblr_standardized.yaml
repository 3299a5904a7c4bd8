defaults: [gblr, _self_]
label: gblr, standardised
standardize: true

# ModApte-90: the 10,789 documents with one of the 90 topics found in both parts of the split.
_target_: leaffit.data.reuters.load_reuters
name: reuters90
label_set: topics
top: null

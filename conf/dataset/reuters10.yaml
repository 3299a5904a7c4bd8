# The ModApte documents with one of the ten most frequent topics.
_target_: leaffit.data.reuters.load_reuters
name: reuters10
label_set: topics
top: 10

# A generated corpus of synthetic words, for the demo.
_target_: leaffit.data.toy_news.load_toy_news
name: toy_news
documents: 400
topics: 6
seed: 0

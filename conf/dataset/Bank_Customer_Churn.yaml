# 10,000 rows, 10 inputs. Credit: Kaggle.
_target_: leaffit.data.tabular.load
name: Bank_Customer_Churn
task: classification
sha256: 47f0934720bfad0b42809dd841e25b6bb81d8243a261dd48fe2f293e976a9cd3

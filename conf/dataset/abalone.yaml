# 4,177 rows, 8 inputs. Credit: W. Nash et al., S. Waugh; UCI.
_target_: leaffit.data.shipped.load
name: abalone
task: regression
nominal: [Sex]
openml_id: 42726

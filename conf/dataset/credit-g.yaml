# 1,000 rows, 20 inputs. Credit: H. Hofmann; UCI.
_target_: leaffit.data.shipped.load
name: credit-g
task: classification
nominal: [checking_status, credit_history, purpose, savings_status, employment, personal_status,
  other_parties, property_magnitude, other_payment_plans, housing, job, own_telephone,
  foreign_worker]
openml_id: 31

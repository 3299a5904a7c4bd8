# leaffit's estimators against four boosting libraries on 27 tables from LEAFFIT_DATA. See docs/tabular.md.
name: tabular
demo: false
experiments: [modern_tables]
regressors: [model_tree, forest, boosted, boosted_fast, boosted_accurate, chimeraboost, lightgbm, xgboost]
# Without XGBoost, which raises on a fold of anneal where a categorical column has only missing values.
classifiers: [model_tree_classifier, forest_classifier, boosted_classifier, boosted_fast_classifier,
  boosted_accurate_classifier, chimeraboost_classifier, lightgbm_classifier]
regression: [Another-Dataset-on-used-Fiat-500, beijing_pm25, brazilian_rent, cran_check_times, hotel_rates,
  kings_county, nyc_flight_delay, physiochemical_protein, QSAR_fish_toxicity, seoul_bike, sgemm_gpu, socmob,
  space_ga]
classification: [adult, Amazon_employee_access, anneal, Bank_Customer_Churn, eucalyptus, GiveMeSomeCredit,
  heloc, in_vehicle_coupon_recommendation, jm1, letter, Marketing_Campaign, splice,
  students_dropout_and_academic_success, website_phishing]
# All but splice, on whose 60 categorical columns CatBoost did not finish within several minutes.
catboost_classification: [adult, Amazon_employee_access, anneal, Bank_Customer_Churn, eucalyptus,
  GiveMeSomeCredit, heloc, in_vehicle_coupon_recommendation, jm1, letter, Marketing_Campaign,
  students_dropout_and_academic_success, website_phishing]

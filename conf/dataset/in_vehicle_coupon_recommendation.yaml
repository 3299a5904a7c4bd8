# 12,684 rows, 24 inputs. Credit: Wang, Rudin et al. 2017; UCI.
_target_: leaffit.data.tabular.load
name: in_vehicle_coupon_recommendation
task: classification
sha256: be71c21162bbc2813d76d2a48980959939f8983b18281436a61f72c6f814677b

# 1,353 rows, 9 inputs. Credit: Abdelhamid, Ayesh, Thabtah 2014; UCI.
_target_: leaffit.data.tabular.load
name: website_phishing
task: classification
sha256: d4bf013e8cb21a7066f565a876ed02febf1f96a4f980b8b29d8dc409140e6f9c

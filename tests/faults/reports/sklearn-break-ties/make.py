"""Import an SVC that breaks ties, and list points on which its votes tie."""

import numpy as np
from sklearn.svm import SVC

import svmhtk

random = np.random.default_rng(0)
labels = np.repeat([0, 1, 2], 20)
rows = np.array([[0, 0], [4, 0], [1, 3]])[labels] + random.normal(0, 1.5, (60, 2))
breaking, plain = (SVC(kernel="linear", break_ties=own).fit(rows, labels) for own in (True, False))
points = random.uniform(-2, 6, (20000, 2))
tied = points[breaking.predict(points) != plain.predict(points)][:10]
assert len(tied)
np.savetxt("rows.csv", np.c_[breaking.predict(tied), tied], "%.17g", ",")
svmhtk.import_sklearn(breaking, "model.svmhtk")

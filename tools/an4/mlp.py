"""All the code that a user of another classifier writes: fit it, and save its posteriors.

usage: mlp.py TABLE.npz FEATURES POSTERIORS
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

table, features, posteriors = map(Path, sys.argv[1:])
rows = np.load(table)
mlp = MLPClassifier((256, 256), early_stopping=True, n_iter_no_change=3, random_state=0)
mlp.fit(rows["features"], rows["labels"])
posteriors.mkdir(exist_ok=True)
for path in features.glob("*.npy"):
    np.save(posteriors / path.name, mlp.predict_proba(np.load(path)))

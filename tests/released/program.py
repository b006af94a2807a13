"""A user's program, which calls every name and argument that docs/python.md released.

usage: program.py FORMAT_1_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmhtk

folder = Path(sys.argv[1])
task = folder / "task"
Path("config").write_text("TARGETKIND = USER\n")
print(isinstance(svmhtk.__version__, str))

model = svmhtk.load(path=folder / "one-vs-one/model.svmhtk", config="config")
print(isinstance(model, svmhtk.Model), *model.classes, model.dimension, model.frame_seconds)
features = model.features(path=task / "test.fea")
scores = model.score(features=features, threads=2)
print(features.dtype, *features.shape, scores.dtype, *scores.shape)
print(*scores[0])
print(np.array_equal(svmhtk.Model(folder / "one-vs-one/model.svmhtk").score(features), scores))

for settings in ({"penalty": 0.0}, {"penalty": -200.0, "grammar_scale": 2.0, "beam": 500.0}):
    decoder = model.decoder(network=task / "net", dictionary=task / "dict", **settings)
    print(isinstance(decoder, svmhtk.Decoder))
    for word in decoder.decode(scores=scores):
        text, start, end, score = word
        print(word == svmhtk.Word(text=text, start=start, end=end, score=score), *word)

try:
    model.score(features[:, :2])
except svmhtk.SvmhtkError as error:
    print(type(error).__module__, error)
try:
    svmhtk.load("absent")
except OSError:
    print("OSError")

points = [[0, 0], [0, 1], [3, 3], [3, 4]]
fitted = make_pipeline(StandardScaler(), SVC()).fit(points, [0, 0, 1, 1])
svmhtk.import_sklearn(
    estimator=fitted,
    path="two.svmhtk",
    classes={1: "sil_s3", 0: "sil_s2"},
    config="config",
    mmfs=[],
    hmmlist=None,
)
imported = svmhtk.load("two.svmhtk")
print(*imported.classes, *imported.score([[3, 3.5]])[0])

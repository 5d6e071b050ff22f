"""scikit-learn's TF-IDF 1- to 3-gram pipeline, labeling a file in chunks. It runs in the peers' environment.

python text_tfidf_peer.py fit TRAIN.csv MODEL
python text_tfidf_peer.py predict MODEL POOL.csv OUT.csv
"""

import csv
import sys
from itertools import islice
from pathlib import Path

import joblib
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def fit(train: str, model: str) -> None:
    with Path(train).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 3)), LogisticRegression(class_weight="balanced"))
    joblib.dump(pipeline.fit([row["text"] for row in rows], [row["label"] for row in rows]), model)


def predict(model: str, pool: str, output: str) -> None:
    pipeline = joblib.load(model)
    with Path(pool).open(newline="", encoding="utf-8") as source, Path(output).open("w", encoding="utf-8") as target:
        reader, writer = csv.reader(source), csv.writer(target)
        header = next(reader)
        writer.writerow([*header, "predicted", "confidence"])
        column = header.index("text")
        while rows := list(islice(reader, 50_000)):
            chances = pipeline.predict_proba([row[column] for row in rows])
            verdicts = zip(
                pipeline.classes_[chances.argmax(axis=1)].tolist(), chances.max(axis=1).round(4).tolist(), strict=True
            )
            writer.writerows([*row, *verdict] for row, verdict in zip(rows, verdicts, strict=True))


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])

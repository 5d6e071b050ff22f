"""Runs in crowd-kit's own environment: `python crowd_kit_peer.py LABELS...` prints its labels and CPU seconds."""

import json
import sys
import time

import pandas as pd
from crowdkit.aggregation import DawidSkene

for path in sys.argv[1:]:
    votes = pd.read_csv(path, dtype=str).rename(columns={"item": "task"})
    votes = votes.drop_duplicates(["task", "worker"], keep="last")
    started = time.process_time()
    labels = DawidSkene().fit_predict(votes)
    print(json.dumps({"cpu": time.process_time() - started, "labels": labels.to_dict()}))

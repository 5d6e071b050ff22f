"""Time and memory of retraining one region, from loading its graph to its scores, at 500k and 5M nodes.

python -m benchmarks.gnn_scale
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sppr import power_law_graph
from models_ml.graph.clickgraph import ClickGraph
from models_ml.graph.models.region import Knowledge, train_region
from models_ml.graph.settings import GraphSettings
from models_ml.graph.sppr import personalized_pagerank
from models_ml.logs.settings import UrlRules
from models_ml.settings import Privacy

SIZES = (500_000, 5_000_000)
LABELS = 1000


def generate(size: int, folder: Path) -> None:
    """Every node passes the privacy floors, which is the costly case. The top URLs are labeled by a word in them."""
    clicks, follows, seeds = power_law_graph(size)
    words = np.array(["appointment", "side-effects", "near-me", "news-today", "store-hours", "sign-up"])
    numbers = pd.Series(np.arange(size))
    is_url = numbers >= clicks.shape[0]
    texts = (
        pd.Series(words, dtype="str").take(numbers % len(words)).reset_index(drop=True) + " " + numbers.astype("str")
    )
    texts = texts.mask(is_url, "https://health.example/pages/" + texts)
    nodes = pd.DataFrame({"text": texts, "is_url": is_url, "clicks": 10, "users": 100, "total_users": 100})
    nodes = nodes.assign(seed=np.pad(seeds, (0, is_url.sum())), score=personalized_pagerank(clicks, follows, seeds))
    graph = ClickGraph("Generated", nodes, clicks, follows, users=size)
    graph.save(folder)
    top = graph.urls.nlargest(LABELS, "score").set_index("text")
    top.assign(positive=top.index.str.contains("appointment|sign-up"), by_rule=False)[
        ["positive", "by_rule"]
    ].to_parquet(folder / "labels.parquet")


def retrain(folder: Path) -> tuple[float, float, int]:
    """CPU seconds after the imports, the process's peak memory in GB, and the URLs scored."""
    import models_ml.graph.models.gnn  # noqa: F401

    start = time.process_time()
    knowledge = Knowledge(pd.read_parquet(folder / "labels.parquet"), UrlRules(), Privacy())
    # Both sizes are pre-trained, although by default one of 5M nodes is just past the limit.
    result = train_region(ClickGraph.load(folder), knowledge, GraphSettings(pretrain_below=10**9), seed=0)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, len(result.urls)


def main() -> None:
    times = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                fresh_process.submit(generate, size, Path(folder)).result()
                seconds, memory, scored = fresh_process.submit(retrain, Path(folder)).result()
            times.append(seconds)
            print(f"{size:,} nodes: {seconds:.1f} CPU-s, {memory:.2f} GB, {scored:,} URLs scored", flush=True)
    print(f"Ten times the nodes takes {times[1] / times[0]:.1f} times as long.")


if __name__ == "__main__":
    main()

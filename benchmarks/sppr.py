"""S-PPR beside fast-pagerank and networkx, on generated power-law click graphs.

python -m benchmarks.sppr [NODES ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.common import peer_bin, timed
from models_ml.graph.sppr import MAX_ERROR, personalized_pagerank

NETWORKX_UP_TO = 1_000_000
REPEATS = 3
PEER_PACKAGES = ("fast-pagerank", "networkx", "pandas", "pyarrow", "scipy")

# Each peer gets the loosest tolerance of a tenfold series that keeps its error under ours. The reference is its own.
PEER = """
import json, sys, time
import networkx as nx, numpy as np
from fast_pagerank import pagerank_power
from scipy import sparse

folder, with_networkx, max_error = sys.argv[1], sys.argv[2] == "True", float(sys.argv[3])
edges, seeds = sparse.csr_matrix(sparse.load_npz(folder + "/edges.npz")), np.load(folder + "/seeds.npy")
reference = pagerank_power(edges, personalize=seeds, tol=1e-10, max_iter=1000)
np.save(folder + "/reference.npy", reference)

def measure(call):
    start = time.process_time()
    result = call()
    return result, time.process_time() - start

def to_accuracy(rank, tolerance, repeats=1):
    while True:
        scores, cpu = measure(lambda: rank(tolerance))
        if (error := np.abs(scores - reference).sum()) < max_error:
            times = [cpu, *(measure(lambda: rank(tolerance))[1] for _ in range(repeats - 1))]
            return {"cpu": np.median(times), "error": error}
        tolerance /= 10

results = {"fast-pagerank": to_accuracy(lambda tol: pagerank_power(edges, personalize=seeds, tol=tol), 1e-6, 3)}
if with_networkx:
    graph, building = measure(lambda: nx.from_scipy_sparse_array(edges, create_using=nx.DiGraph))
    starts = dict.fromkeys(np.flatnonzero(seeds).tolist(), 1)
    def rank(tol):
        return np.array(list(nx.pagerank(graph, personalization=starts, tol=tol / len(seeds), max_iter=1000).values()))
    results["networkx"] = {**to_accuracy(rank, 1e-6), "building": building}
print(json.dumps(results))
"""


def power_law_graph(nodes: int, seed: int = 0) -> tuple[sparse.csr_array, sparse.csr_array, np.ndarray]:
    """Six directed edges a node, 60% queries, one query in 500 a seed. Nodes are numbered at random."""
    rng = np.random.default_rng(seed)
    queries, urls = (rng.permutation(count).astype(np.int32) for count in (nodes * 3 // 5, nodes * 2 // 5))

    def popular(ids: np.ndarray, count: int) -> np.ndarray:
        return ids[(len(ids) * rng.random(count) ** 3).astype(int)]

    clicked = np.concatenate([urls, popular(urls, int(2.1 * nodes))])
    counts = rng.geometric(0.5, len(clicked)).astype(np.float32)
    clicks = sparse.csr_array((counts, (popular(queries, len(clicked)), clicked)), shape=(len(queries), len(urls)))
    pairs = popular(queries, nodes), popular(queries, nodes)
    follows = sparse.csr_array((np.ones(nodes, np.float32), pairs), shape=(len(queries), len(queries)))
    return clicks, follows, rng.random(len(queries)) < 0.002


def compare(nodes: int, folder: Path) -> None:
    clicks, follows, seeds = power_law_graph(nodes)
    edges = sparse.block_array([[follows, clicks], [clicks.T, None]], format="csr", dtype=np.float64)
    sparse.save_npz(folder / "edges.npz", edges, compressed=False)
    np.save(folder / "seeds.npy", np.pad(seeds, (0, clicks.shape[1])).astype(float))
    arguments = [folder, str(nodes <= NETWORKX_UP_TO), str(MAX_ERROR)]
    peers = json.loads(
        subprocess.check_output([peer_bin("pagerank", *PEER_PACKAGES) / "python", "-c", PEER, *arguments])
    )
    runs = [timed(lambda: personalized_pagerank(clicks, follows, seeds)) for _ in range(REPEATS)]
    cpu = float(np.median([run.cpu for run in runs]))
    error = np.abs(runs[0].result - np.load(folder / "reference.npy")).sum()
    print(f"{nodes:,} nodes, {edges.nnz:,} edges: Tallyloop {cpu:.2f} CPU-s, L1 error {error:.1e}")
    for name, peer in peers.items():
        building = f", after {peer['building']:.0f} CPU-s to build its graph" if "building" in peer else ""
        print(f"  {name} {peer['cpu']:.2f} CPU-s ({peer['cpu'] / cpu:.1f}x), L1 error {peer['error']:.1e}{building}")


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [1_000_000, 5_000_000]):
        with tempfile.TemporaryDirectory() as scratch:
            compare(size, Path(scratch))

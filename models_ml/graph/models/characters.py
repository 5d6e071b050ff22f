"""Texts as arrays: UTF-8 bytes for the character CNN, and hashed n-grams of those bytes for the baseline."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
from scipy import sparse

MAX_BYTES = 96
NGRAM_LENGTHS = (2, 3, 4, 5)
HASH_BITS = 20
SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?")


def plain_text(text: str) -> str:
    """What a model reads. URLs that agree in this are one page."""
    return SCHEME.sub("", normalize("NFC", text).replace("\xa0", " ").strip().lower()).rstrip("/")


def byte_matrix(texts: Sequence[str]) -> np.ndarray:
    """(texts, bytes), padded with zeros. Spaces at both ends mark where a text starts and stops."""
    encoded = [f" {plain_text(text)} ".encode() for text in texts]
    return np.array(encoded, dtype=f"S{MAX_BYTES}").view(np.uint8).reshape(len(texts), MAX_BYTES)


def ngram_matrix(characters: np.ndarray) -> sparse.csr_array:
    """TF-IDF rows of unit length, over the n-grams that at least two texts share."""
    blocks = np.array_split(characters, len(characters) // 20_000 + 1)
    present = sparse.vstack([_ngrams_present(block) for block in blocks], format="csr")
    frequency = np.bincount(present.indices, minlength=present.shape[1])
    shared = np.flatnonzero(frequency > 1)
    matrix = present[:, shared].astype(np.float32)
    matrix.data = (1 + np.log(len(characters) / frequency[shared])).astype(np.float32)[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def _ngrams_present(characters: np.ndarray) -> sparse.csr_array:
    # Hashing whole arrays is several times as fast as scikit-learn's loop over each n-gram.
    rows, places = (axis.astype(np.int32) for axis in np.nonzero(characters))
    codes = np.zeros(len(rows), np.uint32)
    owners, columns = [], []
    for offset in range(max(NGRAM_LENGTHS)):
        inside = np.flatnonzero(places + offset < MAX_BYTES)
        following = characters[rows[inside], places[inside] + offset]
        inside, following = inside[following > 0], following[following > 0]
        rows, places = rows[inside], places[inside]
        codes = (codes[inside] + following) * np.uint32(2654435761)
        if offset + 1 in NGRAM_LENGTHS:
            owners.append(rows)
            columns.append((codes >> (32 - HASH_BITS)).astype(np.int32))
    cells = np.concatenate(owners), np.concatenate(columns)
    return sparse.csr_array((np.ones(len(cells[0]), bool), cells), shape=(len(characters), 1 << HASH_BITS))

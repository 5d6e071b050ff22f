"""Fixed rules for one item. The desk runs them as each answer arrives, so they use no heavy library."""

from collections.abc import Sequence

from models_ml.votes.settings import ConsensusSettings, OverlapSettings


def answers_needed(
    votes: Sequence[str | None], wanted: int, positive: str, consensus: ConsensusSettings, overlap: OverlapSettings
) -> int:
    """How many answers an item needs in all, given its votes so far (None is an answer that is no vote).

    `wanted` is the number of votes that the item is to get, before any replacement or tie-break.
    """
    cast = [vote for vote in votes if vote is not None]
    needed = wanted + min(len(votes) - len(cast), overlap.replace_missing)
    if consensus.method == "threshold":
        first = cast[:wanted]
        positives = first.count(positive)
        one_short = positives == consensus.positive_votes - 1 and len(first) - positives < consensus.negative_votes
        if len(first) == wanted and one_short:
            needed += 1
    return needed

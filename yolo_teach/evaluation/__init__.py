"""Run a detector on a data set, and score what it said."""

from .scoring import (
    SCORED_SPLITS,
    SCORING_MAX_IOU,
    SCORING_THRESHOLD,
    Results,
    detect_all,
    evaluate,
    read_batches,
    run_on,
    score_detections,
    score_outputs,
)

__all__ = [
    "SCORED_SPLITS",
    "SCORING_MAX_IOU",
    "SCORING_THRESHOLD",
    "Results",
    "detect_all",
    "evaluate",
    "read_batches",
    "run_on",
    "score_detections",
    "score_outputs",
]

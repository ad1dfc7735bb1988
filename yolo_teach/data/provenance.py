"""Labels that a model drew say so, in a file that travels with them."""

from pathlib import Path

from ..system.files import write_text

MARK = "MODEL-LABELLED.md"
ACCEPTED = "They were accepted in the Label tab."


def mark_as_model_labelled(root: Path, explanation: str) -> None:
    advice = (
        "A score on them measures agreement with that model. Delete this file once a person has checked every image."
    )
    write_text(root / MARK, f"# These labels are model-labelled\n\n{explanation}\n\n{advice}\n")


def labelled_by(root: Path) -> list[str]:
    """A line for the user, if the data set is marked."""
    return [f"{root / MARK}: these labels are model-labelled, and may be wrong"] if (root / MARK).exists() else []

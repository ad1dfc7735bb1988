"""The training loop."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean

import filelock
import torch
from tqdm.auto import tqdm

from ..data.dataset import Dataset
from ..errors import InputError
from ..inference.detector import Detector
from ..inference.model import Model
from ..models.checkpoint import Checkpoint
from .batches import Cache
from .recipe import Recipe
from .run import Row, Run
from .step import Precision, Stepper
from .tasks import AnchorDetection, Classification, Detection, Task, TwoStageDetection
from .team import Team

log = logging.getLogger(__name__)


def train(
    model: Model,
    dataset: Dataset,
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    micro_batch: int = 32,
    precision: Precision = "auto",
    on_epoch: Callable[[list[Row]], None] | None = None,
    encode: Callable[..., torch.Tensor] | None = None,
    loss: Callable[..., torch.Tensor] | None = None,
) -> list[Row]:
    """Train `model` in place, leave it with its best weights, and return a row for each epoch.

    The files of the run go to the folder `out`. After an interruption, the same call goes on from the last
    checkpoint. At most `micro_batch` images go through the network at once.

    A YOLO can train with your own functions, as in lessons 03 and 06: `encode(unit_boxes, labels, S, B, C)` gives one
    image's target, and `loss(prediction, target, B, lambda_coord, lambda_noobj)` the five terms.
    """
    if unknown := set(dataset.classes) - set(model.classes):
        raise InputError(f"the model has no class {', '.join(sorted(unknown))}; create it with the data's classes")
    if micro_batch < 1:
        raise InputError(f"micro_batch must be at least 1, not {micro_batch}")
    dataset, folder = dataset.with_classes(model.classes), Path(out).expanduser()
    task: Task
    own = None
    if isinstance(model, Detector) and model.has_grid:
        task = Detection(model, recipe, encode, loss)
        if (encode or loss) and task.behaviour() != Detection(model, recipe).behaviour():
            own = task.behaviour()
    elif encode or loss:
        raise InputError(
            f"{model.origin} has no grid like YOLOv1's, so it cannot train with an encoder or a loss for one"
        )
    elif isinstance(model, Detector):
        task = (AnchorDetection if model.anchors else TwoStageDetection)(model, recipe)
    else:
        task, dataset = Classification(model, recipe), dataset.one_object_each()
    team = Team(model.network.device)

    with _locked(folder) if team.leads else nullcontext(), torch.random.fork_rng(devices=[]):
        run = Run(folder, model, dataset, recipe, task.score_name, own)
        stepper = Stepper(task, team, micro_batch, precision)
        model.trained_on |= {sample.fingerprint for sample in dataset.samples}
        if run.history:
            run.restore(stepper.optimizer, stepper.scaler)
            if team.leads:
                run.publish()
                log.warning("%s holds this run up to epoch %d.", folder, len(run.history))
        try:
            for _ in _epochs(run, stepper, dataset):
                if on_epoch and team.leads:
                    on_epoch(run.history)
        except FloatingPointError:
            raise InputError(
                f"training diverged in epoch {len(run.history) + 1}: the loss is no longer a finite number. "
                f"Try a learning rate well below {recipe.learning_rate:g}"
                + (f", in a new folder. The last good weights are in {run.last}." if run.last.exists() else ".")
            ) from None
        except torch.OutOfMemoryError as error:
            raise InputError(
                f"the GPU ran out of memory; run again with a --micro-batch below {micro_batch}"
            ) from error
        if team.leads:
            model.network.body.load_state_dict(Checkpoint.read(run.best).weights)
        team.follow_leader(model.network.body)
    return run.history


def _epochs(run: Run, stepper: Stepper, dataset: Dataset) -> Iterator[None]:
    """Train the epochs that are left, pausing after each."""
    if run.finished:
        return
    task, team, recipe, body = stepper.task, stepper.team, run.recipe, stepper.body
    started = time.monotonic() - (run.history[-1]["seconds"] if run.history else 0)
    images, held = _caches(task, dataset)
    batch_size = min(recipe.batch_size, len(images.dataset))
    steps = len(images.dataset) // batch_size  # the few images left over differ from epoch to epoch
    if batch_size < team.size:
        raise InputError(f"a batch of {batch_size} cannot be shared among {team.size} processes")
    team.follow_leader(body)
    torch.backends.cudnn.benchmark = True  # the input never changes size, so it pays to look for the fastest kernels

    done = len(run.history) * steps
    with tqdm(
        desc="Training", total=recipe.epochs * steps, initial=done, leave=False, disable=None if team.leads else True
    ) as bar:
        while not run.finished:
            epoch, losses, dropped = len(run.history) + 1, [], 0
            torch.manual_seed((recipe.seed * 1_000_003 + epoch) * 1024 + team.rank)  # dropout repeats after a resume
            body.train()
            for batch in images.augmented(epoch, steps, team.rank, team.size):
                rate = recipe.rate(done / (recipe.epochs * steps))
                losses.append(stepper.step(batch, batch_size, rate))
                done, dropped = done + 1, dropped + batch.dropped
                bar.update()

            check = epoch % recipe.check_every == 0 or epoch == recipe.epochs
            score = _check(stepper, images, held) if check else None
            terms = {name: fmean(each[name] for each in losses) for name in losses[0]}
            run.history.append(
                {
                    "epoch": epoch,
                    "loss": sum(terms.values()),
                    **terms,
                    task.score_name: score,
                    "dropped_boxes": int(team.add_up(torch.tensor(dropped, device=stepper.device))),
                    "learning_rate": rate,
                    "seconds": round(time.monotonic() - started, 1),
                }
            )
            if team.leads and (check or run.finished):
                run.save(stepper.optimizer, stepper.scaler)
            yield


def _caches(task: Task, dataset: Dataset) -> tuple[Cache, Cache | None]:
    """The images to train on, and those held out, if they have anything to score."""
    if not any(len(sample.truth) for sample in dataset.samples):
        raise InputError("the data has no labelled object to learn from")
    rest, held = dataset.hold_out(task.recipe.holdout, task.recipe.seed)
    restyled = task.recipe.augmentation.restyle > 0
    if any((~sample.truth.difficult).any() for sample in held.samples):
        return Cache(task, rest, "Preparing", restyled), Cache(task, held, "Held-out part")
    if task.recipe.holdout:
        log.warning("Too few images to hold any out: nothing is scored, and the last checkpoint counts as best.")
    return Cache(task, dataset, "Preparing", restyled), None


@torch.no_grad()
def _check(stepper: Stepper, images: Cache, held: Cache | None) -> float | None:
    """The held-out score. Before anything is saved, this also makes sure that the last step did not diverge."""
    stepper.team.follow_leader(stepper.body.eval())

    def outputs(cache: Cache, batch_size: int) -> Iterator[torch.Tensor]:
        for inputs in cache.plain(batch_size):
            if not (output := stepper.forward(inputs).cpu()).square().isfinite().all():
                raise FloatingPointError
            yield from output

    next(outputs(images, 1))
    if held is None:
        return None
    # Every process takes the leader's figure, so that all of them stop at the same epoch.
    score = stepper.task.score(outputs(held, stepper.micro_batch), held.dataset) if stepper.team.leads else 0.0
    return round(float(stepper.team.add_up(torch.tensor(score, device=stepper.device))), 6)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another run is writing to {folder} right now") from None
    with lock:
        yield

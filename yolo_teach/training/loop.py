"""The training loop."""

import time
from collections.abc import Iterator
from statistics import fmean

import torch
from tqdm.auto import tqdm

from ..data.dataset import Dataset
from ..errors import InputError
from .batches import Batches
from .cache import Cache
from .run import Row, Run
from .step import Stepper


def train_epochs(run: Run, stepper: Stepper, training: Dataset, validation: Dataset | None) -> Iterator[None]:
    """Train the epochs that the run has left, and pause after each."""
    if run.finished:
        return
    task = stepper.task
    recipe = task.recipe
    accelerator = stepper.accelerator
    started = time.monotonic() - (run.history[-1]["seconds"] if run.history else 0)
    torch.backends.cudnn.benchmark = True  # the input never changes size, so it pays to look for the fastest kernels

    cache = Cache(task, training, "Preparing", restyled=recipe.augmentation.restyle > 0)
    validation_cache = Cache(task, validation, "Validation set") if validation else None
    batches = Batches(cache, accelerator.process_index, accelerator.num_processes)

    done = len(run.history) * batches.steps
    hidden = None if accelerator.is_main_process else True
    with tqdm(desc="Training", total=recipe.epochs * batches.steps, initial=done, leave=False, disable=hidden) as bar:
        while not run.finished:
            epoch = len(run.history) + 1
            terms, dropped, rate = _train_epoch(epoch, stepper, batches, bar)
            is_checked = epoch % recipe.check_every == 0 or epoch == recipe.epochs
            row: Row = {"epoch": epoch, "loss": sum(terms.values()), **terms}
            row[task.score_name] = _validate(stepper, cache, validation_cache) if is_checked else None
            row["dropped_boxes"] = dropped
            row["learning_rate"] = rate
            row["seconds"] = round(time.monotonic() - started, 1)
            run.history.append(row)
            if accelerator.is_main_process and (is_checked or run.finished):
                run.save(stepper.optimizer, accelerator.scaler)
            yield


def _train_epoch(epoch: int, stepper: Stepper, batches: Batches, bar: tqdm) -> tuple[dict[str, float], int, float]:
    """Returns the mean of each loss term, how many boxes were dropped, and the last learning rate."""
    recipe = stepper.task.recipe
    accelerator = stepper.accelerator
    batch_size = min(recipe.batch_size, len(batches.cache.dataset))
    if batch_size < accelerator.num_processes:
        raise InputError(f"a batch of {batch_size} cannot be divided among {accelerator.num_processes} processes")
    # Seeded for each epoch, so that dropout repeats after a resume.
    torch.manual_seed((recipe.seed * 1_000_003 + epoch) * 1024 + accelerator.process_index)
    stepper.body.train()

    losses = []
    dropped = 0
    for step, batch in enumerate(batches.of_epoch(epoch), start=(epoch - 1) * batches.steps):
        rate = recipe.rate(step / (recipe.epochs * batches.steps))
        losses.append(stepper.step(batch, batch_size, rate))
        dropped += batch.dropped
        bar.update()
    terms = {name: fmean(each[name] for each in losses) for name in losses[0]}
    return terms, int(_sum_over_processes(stepper, dropped)), rate


def _validate(stepper: Stepper, training: Cache, validation: Cache | None) -> float | None:
    """The validation score. Before anything is saved, this also makes sure that the last step did not diverge."""
    stepper.predict(next(training.in_order(1)))
    if validation is None:
        return None
    score = 0.0
    if stepper.accelerator.is_main_process:
        outputs = (output for inputs in validation.in_order(stepper.micro_batch) for output in stepper.predict(inputs))
        score = stepper.task.score(outputs, validation.dataset)
    return round(_sum_over_processes(stepper, score), 6)  # all get that figure, and so stop at the same epoch


def _sum_over_processes(stepper: Stepper, value: float) -> float:
    tensor = torch.tensor(float(value), device=stepper.task.model.network.device)
    return float(stepper.accelerator.reduce(tensor, "sum"))

"""The training loop of every model: seed, device, schedule, progress and checkpoints."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from reidstream.errors import ReidstreamError
from reidstream.outputs import replacing
from reidstream.progress import progress_bar
from reidstream.training.weights import read_weights

WARM_UP_SHARE = 0.05
SAVE_EVERY_S = 60.0
REPORT_EVERY_STEPS = 20
EAGER_STEPS = 3  # before a CUDA graph is recorded, so that the optimiser's state exists
_DIVERGED = "training diverged: lower --learning-rate"


@dataclass(frozen=True)
class Run:
    """How long and where to train. The schedule ends with `steps` or `minutes`, whichever comes first."""

    out: Path  # gets the weights; OUT.resume holds the whole state until the run has ended
    steps: int
    minutes: float | None = None
    learning_rate: float = 1e-3
    weight_decay: float = 0.05
    seed: int = 0
    device: str = "cpu"
    resume: bool = False

    @property
    def state_file(self) -> Path:
        return self.out.with_name(self.out.name + ".resume")

    def start(self) -> torch.device:
        """Seed torch and check the device. Call this before building the model."""
        try:
            device = torch.device(self.device)
            torch.empty(1, device=device)
        except (RuntimeError, AssertionError):
            raise ReidstreamError(f"device {self.device} is absent: try --device cpu") from None
        if self.resume and not self.state_file.is_file():
            raise ReidstreamError(f"{self.state_file}: no interrupted run to resume")
        if self.state_file.is_file() and not self.resume:
            raise ReidstreamError(f"{self.state_file} holds an interrupted run: add --resume, or delete it")
        self.out.parent.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(self.seed)
        torch.backends.cudnn.benchmark = True
        return device


def fit(
    model: nn.Module,
    next_loss: Callable[[], Tensor],
    run: Run,
    facts: Mapping[str, Any],
    *,
    replayable: bool = False,
    kept: nn.Module | None = None,
    rate_shares: Mapping[int, float] | None = None,
) -> None:
    """Train `model`, on the run's device, and write `{**facts, weights, steps, seconds}` to `run.out`.

    `next_loss` draws a batch with torch's random numbers and returns its loss. If it is `replayable`
    (fixed shapes, no copies between host and device), a whole step becomes one CUDA graph. `kept` is the
    part whose weights are written. `rate_shares` slows the parameters whose `id` it holds.
    """
    device = torch.device(run.device)
    on_cuda = device.type == "cuda"
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    alike = defaultdict(list)
    for parameter in learning:
        decay = run.weight_decay if parameter.ndim > 1 else 0.0
        alike[(rate_shares or {}).get(id(parameter), 1.0), decay].append(parameter)
    groups = [{"params": members, "weight_decay": decay} for (_, decay), members in alike.items()]
    optimiser = torch.optim.AdamW(groups, fused=True, capturable=on_cuda)
    full_rates = torch.tensor([run.learning_rate * share for share, _ in alike], device=device)
    rates = full_rates.clone()

    def step() -> Tensor:
        optimiser.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device), cache_enabled=False):
            loss = next_loss()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(learning, 10.0)
        optimiser.step()
        return loss.detach()

    state_file = run.state_file
    done, spent_s = _restore(state_file, model, optimiser, device) if run.resume else (0, 0.0)
    for group, rate in zip(optimiser.param_groups, rates, strict=True):
        group["lr"] = rate  # a view, so that a recorded graph follows the schedule
    advance = _replayed(step) if replayable and on_cuda else step
    started_s = saved_s = time.monotonic()
    model.train()
    with progress_bar("training", 1.0) as report, _own_stream(device):
        while True:
            seconds = spent_s + time.monotonic() - started_s
            share = max(done / run.steps, seconds / (60 * run.minutes) if run.minutes else 0)
            if share >= 1:
                break
            if time.monotonic() - saved_s > SAVE_EVERY_S:
                state = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
                _save(
                    state | {"steps": done, "seconds": seconds, "random": torch.get_rng_state()}, state_file
                )
                saved_s = time.monotonic()
            warmth = min((share + 1 / run.steps) / WARM_UP_SHARE, 1)
            torch.mul(full_rates, warmth * (1 + math.cos(math.pi * share)) / 2, out=rates)
            loss = advance()
            if done % REPORT_EVERY_STEPS == 0:
                if not loss.isfinite():
                    raise ReidstreamError(_DIVERGED)
                report(share, f"step {done}, loss {loss.item():.3f}")
            done += 1
            if done <= EAGER_STEPS + 1:  # choosing kernels can take seconds, which would skip the warm-up
                started_s = time.monotonic()
    if not all(parameter.isfinite().all() for parameter in learning):
        raise ReidstreamError(_DIVERGED)
    model.eval()
    weights = {name: _halved(value.cpu()) for name, value in (kept or model).state_dict().items()}
    _save({**facts, "weights": weights, "steps": done, "seconds": round(seconds)}, run.out)
    state_file.unlink(missing_ok=True)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def _halved(value: Tensor) -> Tensor:
    """Kernels keep in 16 bits; running variances may not."""
    return (value.half() if value.is_floating_point() and value.ndim > 1 else value).contiguous()


@contextmanager
def _own_stream(device: torch.device) -> Iterator[None]:
    """A CUDA graph cannot be recorded after steps on the default stream."""
    if device.type != "cuda":
        yield
        return
    torch.cuda.synchronize(device)
    with torch.cuda.stream(torch.cuda.Stream(device)):  # type: ignore[no-untyped-call]
        yield
    torch.cuda.synchronize(device)


def _replayed(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """Launching a small network's kernels one by one takes longer than running them."""

    def steps() -> Iterator[Tensor]:
        for _ in range(EAGER_STEPS):
            yield step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            loss = step()
        while True:
            graph.replay()
            yield loss

    return steps().__next__


def _save(content: Mapping[str, Any], path: Path) -> None:
    with replacing(path) as draft:
        torch.save(content, draft)


def _restore(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, device: torch.device
) -> tuple[int, float]:
    state = read_weights(path)
    try:
        model.load_state_dict(state["model"])
    except RuntimeError:
        raise ReidstreamError(f"{path} is of another model: resume with the same options") from None
    optimiser.load_state_dict(state["optimiser"])
    torch.set_rng_state(state["random"])
    if device.type == "cuda":
        torch.cuda.manual_seed(state["steps"])  # or it would draw the run's first batches again
    return state["steps"], state["seconds"]

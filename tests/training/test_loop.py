from dataclasses import replace

import pytest
import torch

from reidstream.errors import ReidstreamError
from reidstream.training import loop
from reidstream.training.loop import Run, fit
from reidstream.training.weights import read_weights


def learn_to_sum(run, interrupt_at=None):
    run.start()
    model, calls = torch.nn.Linear(3, 1), []

    def next_loss():
        calls.append(None)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        numbers = torch.randn(16, 3)
        return (model(numbers)[:, 0] - numbers.sum(1)).square().mean()

    fit(model, next_loss, run, {"kind": "adder"})
    return read_weights(run.out)


def test_interrupted_run_resumes_to_the_very_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    whole = learn_to_sum(Run(tmp_path / "whole.pt", 80, learning_rate=0.1))
    run = Run(tmp_path / "parts.pt", 80, learning_rate=0.1)
    with pytest.raises(KeyboardInterrupt):
        learn_to_sum(run, interrupt_at=30)
    with pytest.raises(ReidstreamError, match="--resume"):
        learn_to_sum(run)
    resumed = learn_to_sum(replace(run, resume=True))
    torch.testing.assert_close(resumed["weights"], whole["weights"], rtol=0, atol=0)
    assert whole["weights"]["weight"].tolist() == [pytest.approx([1, 1, 1], abs=0.1)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parts.pt", "whole.pt"]


def test_time_budget_ends_a_long_schedule(tmp_path):
    assert 0 < learn_to_sum(Run(tmp_path / "a.pt", 10**9, minutes=0.002))["steps"] < 10**9


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"device": "cuda:99"}, "device cuda:99 is absent"),
        ({"resume": True}, "no interrupted run"),
        ({"learning_rate": 1e30}, "diverged"),
    ],
)
def test_run_that_cannot_work_says_why_and_writes_nothing(tmp_path, options, complaint):
    with pytest.raises(ReidstreamError, match=complaint):
        learn_to_sum(Run(tmp_path / "a.pt", 10, **options))
    assert not (tmp_path / "a.pt").exists()

import pytest
import torch

from reidstream.training.embedder.augment import degrade, invent_people, reframe
from reidstream.training.embedder.losses import LOSSES, TripletLoss, distillation_loss
from reidstream.training.embedder.samplers import identity_sampler, random_sampler


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_identity_sampler_gives_rare_people_their_turn():
    persons = torch.tensor([0] * 100 + [1, 2, 3, 2])
    draw = identity_sampler(persons, 8)
    batches = torch.stack([persons[draw()] for _ in range(200)]).view(200, 2, 4)
    assert (batches == batches[..., :1]).all()
    assert (batches[:, 0, 0] != batches[:, 1, 0]).all()
    assert batches[..., 0].flatten().bincount().min() > 80


def test_random_sampler_reaches_every_crop():
    assert random_sampler(torch.zeros(5), 200)().unique().tolist() == [0, 1, 2, 3, 4]


def test_triplet_loss_takes_the_hardest_pairs():
    angles = torch.tensor([0.0, 60, 180, 90]).deg2rad()
    vectors = torch.stack([angles.cos(), angles.sin()], 1)
    chord_30, chord_90 = 0.5176, 2**0.5
    expected = (0 + (1 - chord_30 + 0.3) + 0 + (chord_90 - chord_30 + 0.3)) / 4
    assert TripletLoss()(vectors, torch.tensor([0, 0, 1, 1])).item() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss_draws_a_persons_crops_together(name):
    persons = torch.arange(4).repeat_interleave(4)
    vectors, loss = torch.randn(16, 8, requires_grad=True), LOSSES[name](8, 4)
    optimiser = torch.optim.Adam(
        [{"params": [vectors], "lr": 0.1}, {"params": loss.parameters(), "lr": 0.003}]
    )
    for _ in range(100):
        optimiser.zero_grad()
        rows = (torch.randperm(4)[persons] + torch.rand(16)).argsort()
        loss(vectors[rows], persons[rows]).backward()
        optimiser.step()
    units = torch.nn.functional.normalize(vectors)
    same = persons[:, None] == persons
    assert (units @ units.T)[same].mean() > (units @ units.T)[~same].mean() + 0.7


def test_distillation_is_content_only_with_the_teachers_directions():
    taught = torch.randn(6, 8)
    assert distillation_loss(5 * taught, taught) < 1e-5 < distillation_loss(taught.roll(1, 0), taught)


def test_spoilt_crops_stay_pictures_and_some_are_grey_or_dark():
    crops = torch.tensor([0.8, 0.5, 0.3]).view(1, 3, 1, 1).expand(400, 3, 16, 8)
    spoilt = degrade(reframe(invent_people(crops)))
    colours = spoilt.mean((2, 3))
    assert spoilt.shape == crops.shape
    assert 0 <= spoilt.min() <= spoilt.max() <= 1
    assert (colours.std(1) < 0.04).any()
    assert (colours.amax(1) < 0.3).any()

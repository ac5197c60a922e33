import numpy as np
import pytest
from scipy.io import savemat

from reidstream import ReidstreamError
from reidstream.search.description import parse_description
from reidstream.search.fitting import fit_on_market, read_attributes, save_head
from reidstream.search.head import GROUPS, find_head
from reidstream.video.pictures import encode_jpeg
from tests.galleries import embedder, figure

TOPS, BOTTOMS = ("red", "white", "green"), ("black", "blue")


def test_a_head_is_fitted_on_the_training_people_and_kept_beside_its_model(tmp_path):
    people = [(TOPS[n % 3], BOTTOMS[n % 2]) for n in range(42)]
    for folder in ("bounding_box_train", "bounding_box_test", "query"):
        (tmp_path / folder).mkdir()
    for n, outfit in enumerate(people):
        (tmp_path / "bounding_box_train" / f"{n:04}_c1s1.jpg").write_bytes(encode_jpeg(figure(*outfit, n)))
    table = dict.fromkeys(("up", "down", "clothes", "backpack", "bag", "handbag"), np.ones(42))
    for part, (prefix, group) in enumerate([("up", "top"), ("down", "bottom")]):
        for colour in GROUPS[group]:
            table[prefix + colour.replace("grey", "gray")] = [1 + (one[part] == colour) for one in people]
    table["image_index"] = np.array([f"{n:04}" for n in range(42)], object)
    savemat(tmp_path / "attributes.mat", {"market_attribute": {"train": table}})

    model, own = embedder("histogram-128"), str(tmp_path / "own.onnx")
    assert save_head(fit_on_market(model, tmp_path, tmp_path / "attributes.mat"), own).parent == tmp_path
    traits = find_head(model.fingerprint, own).chances(model.embed([figure(top, "blue", 99) for top in TOPS]))
    assert (parse_description("green top, jeans").chances(traits).prod(axis=0) > 0.5).tolist() == [0, 0, 1]
    assert find_head("another fingerprint", own) is None


def test_a_file_that_holds_no_attributes_is_refused(tmp_path):
    (tmp_path / "notes.mat").write_text("notes")
    with pytest.raises(ReidstreamError, match="cannot read it as"):
        read_attributes(tmp_path / "notes.mat", "train")

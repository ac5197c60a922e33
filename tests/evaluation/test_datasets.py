import numpy as np
import pytest
from scipy.io import savemat

from reidstream.errors import ReidstreamError
from reidstream.evaluation.datasets import load_dataset, load_test_set, spread
from tests.crops import save_picture


def laid_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return load_dataset(folder)


def labels(tracklets):
    return [(one.person, one.camera, len(one.paths)) for one in tracklets]


def test_own_folders_may_be_flat_or_by_identity_camera_and_track(tmp_path):
    dataset = laid_out(
        tmp_path,
        *("train/brown_cow_c02_7.JPG", "train/Daisy/a.png", "train/Daisy/b.png", "train/._Daisy_c1.jpg"),
        *("train/Thumbs.db", "query/7/barn door/1.jpg", "gallery/7/gate/t1/1.jpg", "gallery/7/gate/t1/2.jpg"),
    )
    assert labels(dataset.train) == [("brown_cow", "2", 1), ("Daisy", "", 1), ("Daisy", "", 1)]
    assert labels(dataset.query + dataset.gallery) == [("7", "barn door", 1), ("7", "gate", 2)]


def test_market_drops_junk_and_keeps_distractors(tmp_path):
    names = ("-1_c1s1_000401_03.jpg", "0000_c2s1_000151_01.jpg", "1488_c6s3_023021_00.jpg.jpg")
    dataset = laid_out(tmp_path, *(f"bounding_box_test/{name}" for name in names))
    assert labels(dataset.gallery) == [("0000", "2", 1), ("1488", "6", 1)]


def test_mars_follows_its_index_files(tmp_path):
    (tmp_path / "info").mkdir()
    for part in ("train", "test"):
        names = ["00-1C1T0001F001.jpg", "0002C1T0001F001.jpg", "0002C1T0001F002.jpg", "0002C3T0002F001.jpg"]
        (tmp_path / "info" / f"{part}_name.txt").write_text("\r\n".join(names))
        rows = np.array([[1, 1, -1, 1], [2, 3, 2, 1], [4, 4, 2, 3]])[part == "train" :]
        savemat(tmp_path / "info" / f"tracks_{part}_info.mat", {f"track_{part}_info": rows})
    savemat(tmp_path / "info" / "query_IDX.mat", {"query_IDX": np.array([[3]], np.uint16)})
    dataset = laid_out(tmp_path, "bbox_test/0002/0002C3T0002F001.jpg")
    assert labels(dataset.train) == labels(dataset.gallery) == [("2", "1", 2), ("2", "3", 1)]
    assert [one.paths for one in dataset.query] == [(tmp_path / "bbox_test/0002/0002C3T0002F001.jpg",)]


def test_prid_takes_long_tracklets_of_people_in_both_views(tmp_path):
    lengths = {1: 22, 2: 30, 3: 21, 201: 30}
    dataset = laid_out(
        tmp_path,
        *(
            f"multi_shot/cam_{view}/person_{person:04}/{frame:04}.png"
            for view in "ab"
            for person, length in lengths.items()
            for frame in range(length)
        ),
    )
    assert labels(dataset.query) == [("person_0001", "cam_a", 22), ("person_0002", "cam_a", 30)]


def test_lpw_tests_on_its_first_scene(tmp_path):
    places = ("1/view1", "1/view2", "2/view1", "3/view1")
    dataset = laid_out(tmp_path, *(f"pep_scene{place}/5/{frame}.jpg" for place in places for frame in (1, 2)))
    assert labels(dataset.train) == [("2/5", "2/view1", 2), ("3/5", "3/view1", 2)]
    assert labels(dataset.query + dataset.gallery) == [("1/5", "1/view2", 2), ("1/5", "1/view1", 2)]


def test_small_set_never_trains_on_the_people_of_its_first_split(tmp_path):
    dataset = laid_out(
        tmp_path, *(f"{person:04}{shot:03}.png" for person in range(1, 9) for shot in range(1, 5))
    )
    trained = {one.person for one in dataset.train}
    assert (len(trained), len(dataset.splits[0]), trained & dataset.splits[0]) == (4, 4, set())


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("market", (12936, 3368, 15913)), ("viper", (632, 632, 632)), ("cuhk01", (1940, 1942, 1942))],
)
def test_real_sets_have_their_published_sizes(datasets, name, sizes):
    dataset = load_dataset(datasets / name)
    assert (len(dataset.train), len(dataset.query), len(dataset.gallery)) == sizes


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("holiday/a.jpg", "expected train/"),
        ("train/a.jpg", "name it like"),
        ("train/1_c1.jpg", "both query/ and gallery/"),
        ("bbox_train/0001/a.jpg", "info/ folder"),
    ],
)
def test_wrong_folder_is_refused_with_the_way_out(tmp_path, name, complaint):
    save_picture(tmp_path / name)
    with pytest.raises(ReidstreamError, match=complaint):
        load_test_set(tmp_path)


def test_spread_covers_the_whole():
    assert (spread(range(100), 4), spread("ab", 5)) == ([12, 37, 62, 87], ["a", "b"])

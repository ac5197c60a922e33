import pytest

pytest.importorskip("trackeval")

from benchmarks.track_accuracy import track_given_boxes
from reidstream.evaluation.tracking_scores import compare_site, tracking_figures


@pytest.mark.parametrize(("rate_hz", "least_hota", "least_idf1"), [(None, 71.0, 82.0), (5, 69.0, 80.0)])
def test_the_default_tracker_holds_its_scores_on_mot17(site_data, tmp_path, rate_hz, least_hota, least_idf1):
    track_given_boxes(site_data / "mot17-val", "default", rate_hz, tmp_path)
    figures = tracking_figures(compare_site(site_data / "mot17-val", tmp_path))
    assert figures["HOTA"] >= least_hota
    assert figures["IDF1"] >= least_idf1

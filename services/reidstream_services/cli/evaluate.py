"""The model workshop: `eval` and `explain`, which need no torch."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from reidstream.errors import ReidstreamError
from reidstream.extras import needs_extra
from reidstream.outputs import writing
from reidstream_services.cli.embed import EMBEDDING, chosen_embedder
from reidstream_services.cli.options import with_flags


@with_flags(*EMBEDDING, "detector")
def eval(
    flags: dict[str, Any],
    data: Annotated[Path, Argument(help="A set of crops; with --detector or --tracks, labelled boxes.")],
    centre: Annotated[bool, Option("--centre", help="Remove each camera's mean, as linking does.")] = False,
    rerank: Annotated[bool, Option("--rerank", help="Also score k-reciprocal re-ranking.")] = False,
    expand: Annotated[bool, Option("--expand", help="Also score query expansion.")] = False,
    tracks: Annotated[
        Path | None, Option(metavar="DIR", help="Score DIR/<camera>.txt against DATA/<camera>.gt.txt.")
    ] = None,
) -> None:
    """Score an embedder, a detector or a run's tracks. Prints JSON."""
    if sum(map(bool, (tracks, flags["detector"], flags["embedder"] or centre or rerank or expand))) > 1:
        raise ReidstreamError("score one thing at a time: an embedder, --detector or --tracks")
    if tracks:
        with needs_extra("scores", "--tracks"):
            from reidstream.evaluation.tracking_scores import score_tracks
        print(json.dumps(score_tracks(data, tracks)))
    elif flags["detector"]:
        print(json.dumps(_detector_figures(flags, data)))
    else:
        from reidstream.evaluation.datasets import load_test_set
        from reidstream.evaluation.embedding import embed_tracklets
        from reidstream.evaluation.retrieval import score_dataset

        dataset = load_test_set(data)
        vectors = embed_tracklets(chosen_embedder(flags), dataset.query + dataset.gallery)
        plain = score_dataset(dataset, vectors, centre=centre)
        report: dict[str, Any] = dict(plain)
        for method in ["expanded"] * expand + ["reranked"] * rerank:
            figures = score_dataset(dataset, vectors, method, centre)
            report[method] = figures | {
                f"{name}_gain": round(figures[name] - plain[name], 1) for name in ("rank1", "mAP")
            }
        print(json.dumps(report))


@with_flags(*EMBEDDING)
def explain(
    flags: dict[str, Any],
    data: Annotated[Path, Argument(help="A data set with queries and a gallery.")],
    out: Annotated[Path, Option(metavar="DIR", help="Gets a picture for each query.")],
    queries: Annotated[int, Option(min=1, help="How many queries to show.")] = 10,
    top: Annotated[int, Option(min=1, max=100, help="How many matches to show for each.")] = 10,
) -> None:
    """Draw ranked lists, marked right and wrong, with activation maps."""
    from reidstream.evaluation.datasets import load_test_set
    from reidstream.evaluation.explain import write_explanations

    dataset = load_test_set(data)
    with writing(out, folder=True):
        written = write_explanations(chosen_embedder(flags), dataset, out, queries, top)
    print(f"Wrote {len(written)} pictures to {out}.")


def _detector_figures(flags: dict[str, Any], data: Path) -> dict[str, float]:
    from reidstream.config import load_settings
    from reidstream.detection import load_detector
    from reidstream.evaluation.boxed_pictures import read_boxed_pictures, score_detector

    settings, pictures = load_settings(flags), read_boxed_pictures([data])
    detector = load_detector(settings.detector, device=settings.device, threads=settings.threads)
    return {"AP50": round(score_detector(detector, pictures), 1)}


COMMANDS = [eval, explain]

"""The names of what detectors find."""

from collections.abc import Sequence

from reidstream.errors import ReidstreamError

# By COCO's own ids, which have gaps.
COCO_IDS = tuple(
    """,person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,,stop sign,\
parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,,backpack,umbrella,,,handbag,\
tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,skateboard,surfboard,\
tennis racket,bottle,,wine glass,cup,fork,knife,spoon,bowl,banana,apple,sandwich,orange,broccoli,carrot,\
hot dog,pizza,donut,cake,chair,couch,potted plant,bed,,dining table,,,toilet,,tv,laptop,mouse,remote,\
keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,,book,clock,vase,scissors,teddy bear,\
hair drier,toothbrush""".split(",")  # noqa: SIM905
)
COCO_NAMES = tuple(name for name in COCO_IDS if name)


def class_numbers(wanted: Sequence[str], known: Sequence[str], detector: str) -> list[int]:
    """Where the wanted classes stand among a detector's outputs."""
    numbers = {name.lower(): number for number, name in enumerate(known) if name}
    if not wanted:
        raise ReidstreamError("classes is empty: name at least one, such as person")
    for name in wanted:
        if name.lower() not in numbers:
            way_out = " For other classes use detr-r50 or a YOLO file." if len(numbers) == 1 else ""
            raise ReidstreamError(
                f"detector {detector} has no class {name!r}. It finds: {', '.join(numbers)}.{way_out}"
            )
    return sorted({numbers[name.lower()] for name in wanted})

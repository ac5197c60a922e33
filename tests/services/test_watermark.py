import random

from reidstream.bus.cameras import Camera, Linked
from reidstream.messages import Stamp
from reidstream_services.linker.watermark import MOST_TICKS, Watermark


class Driver:
    def __init__(self, *cameras):
        self.linked, self.taken = {}, []
        self.watermark = Watermark({camera.name: camera for camera in cameras}, self.linked, None)

    def add(self, name, time_s, last=False):
        stamp = Stamp(name, 1, 0, self.watermark.cameras[name].live, time_s, 0, (0, 0))
        self.watermark.add(stamp, (stamp, last))

    def drain(self):
        for due in self.watermark.due():
            if isinstance(due, float):
                self.taken.append(due)
            else:
                stamp, last = due
                self.linked[stamp.camera] = Linked(stamp, online=not last, ended=last)
                self.taken.append((stamp.time_s, stamp.camera))
        return self.taken


def files(*names):
    return [Camera(name, 1, live=False, start_s=100.0) for name in names]


def test_files_are_linked_in_one_order_however_they_arrive():
    orders = []
    for seed in range(30):
        chance, driver = random.Random(seed), Driver(*files("a", "b", "c"))
        left = {
            name: [100 + n * step for n in range(20)] for name, step in (("a", 0.2), ("b", 0.2), ("c", 0.33))
        }
        while names := [name for name in left if left[name]]:
            name = chance.choice(names)
            driver.add(name, left[name].pop(0), last=not left[name])
            if chance.random() < 0.5:
                driver.drain()
        orders.append(driver.drain())
    items = [item for item in orders[0] if not isinstance(item, float)]
    assert len(items) == 60
    assert items == sorted(items)
    assert all(order == orders[0] for order in orders)


def test_a_file_that_has_not_begun_holds_the_others():
    driver = Driver(*files("a", "b"))
    driver.add("b", 101.0)
    assert driver.drain() == []


def test_a_silent_live_camera_is_left_out_and_linked_when_it_comes():
    driver = Driver(Camera("a", 1, live=True), Camera("b", 1, live=True))
    for name, time_s in (("a", 100.0), ("b", 100.0), ("a", 101.0)):
        driver.add(name, time_s)
        driver.drain()
    assert driver.watermark.ticked_s == 100
    driver.add("a", 103.0)
    assert driver.drain()[-1] == 103
    driver.add("b", 100.2)
    assert driver.drain()[-1] == (100.2, "b")


def test_a_long_pause_costs_few_ticks():
    driver = Driver(*files("a"))
    driver.add("a", 100.0)
    driver.add("a", 1e6)
    assert len(driver.drain()) == MOST_TICKS + 2
    assert driver.watermark.ticked_s == 1e6

import numpy as np

from tests.linking.scenes import Scene


def test_two_views_of_one_floor_link_a_person_of_whom_there_is_no_clear_view():
    scene, random = Scene(), np.random.default_rng(0)

    def wander(person, start_s, seen):
        turns = random.uniform(-3, 3, (5, 2))
        times_s = start_s + np.arange(0, 16, 0.5)
        east, north = (np.interp(times_s, start_s + 4 * np.arange(5), axis) for axis in turns.T)
        for camera, across, depth in (("south", east, 9 + north), ("west", -north, 9 + east)):
            x, y = 320 + 500 * across / depth, 100 + 1500 / depth
            boxes = np.c_[x - 150 / depth, y - 850 / depth, x + 150 / depth, y] + random.normal(0, 2, (32, 4))
            scene.follow(person, camera, times_s, boxes, None if seen else lambda *_: None)

    for person in range(8):
        wander(person, 4 * person, seen=True)
    for person in range(8, 11):
        wander(person, 60, seen=False)
    assert scene.play().is_perfect()


def test_people_keep_their_lane_from_one_camera_to_the_next():
    scene = Scene()
    for person in range(16):
        lane = 300 * (person % 3)
        scene.walk(person, "a", 9 * person, stay_s=2, y=lane)
        scene.walk(person, "b", 9 * person + 5, stay_s=2, y=lane)
    for camera, start_s, order in (("a", 200, (0, 1, 2)), ("b", 205, (2, 0, 1))):
        for lane in order:
            scene.walk(100 + lane, camera, start_s, stay_s=2, y=300 * lane, vector_at=lambda *_: None)
    assert scene.play().is_perfect()

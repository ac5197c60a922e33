import numpy as np

from reidstream.tracking.kalman import BoxFilter


def test_four_blocks_equal_the_textbook_filter_of_eight_states():
    random = np.random.default_rng(0)
    measurement, drift, acceleration, first_rate = random.uniform(0.001, 0.1, (4, 4))
    box_filter = BoxFilter(measurement, drift, acceleration, first_rate)
    first = np.array([300, 200, 40, 100.0])
    means, covariances = box_filter.start(first[None])
    mean, covariance = np.r_[first, 0, 0, 0, 0], np.diag(np.r_[measurement, first_rate]) * 100**2
    for t in random.uniform(0.03, 0.5, 10):
        measured = first + random.normal(0, 3, 4)
        means, covariances = box_filter.correct(*box_filter.predict(means, covariances, t), measured[None])

        step, observe = np.eye(8) + t * np.eye(8, k=4), np.eye(4, 8)
        noise = np.kron([[t**3 / 3, t**2 / 2], [t**2 / 2, t]], np.diag(acceleration))
        noise[:4, :4] += t * np.diag(drift)
        mean, covariance = step @ mean, step @ covariance @ step.T + noise * mean[3] ** 2
        expected = observe @ covariance @ observe.T + np.diag(measurement) * measured[3] ** 2
        gain = covariance @ observe.T @ np.linalg.inv(expected)
        mean, covariance = mean + gain @ (measured - mean[:4]), covariance - gain @ observe @ covariance

        assert np.allclose(means.ravel(), mean)
        assert np.allclose(covariances[0, (0, 2)].ravel(), np.diag(covariance))

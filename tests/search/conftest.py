from tests.stages import filled, shared_redis, stage, stages  # noqa: F401

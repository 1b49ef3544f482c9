import gc

import pytest

# Or the collector runs again and again in each story. `gc.freeze()` would go further, but it
# hides objects from `gc.get_referrers`, which Hypothesis relies on.
gc.set_threshold(50_000, 20)


def pytest_addoption(parser):
    parser.addoption(
        "--one-case", action="store_true", help="run only the last case of a parametrized test"
    )


def pytest_itemcollected(item):
    """A test that runs the whole service takes seconds, so only the main stories are quick."""
    is_whole = item.path.parent.name == "stories" or "idle_team" in item.fixturenames
    if is_whole and item.path.stem != "test_main_job":
        item.add_marker(pytest.mark.slow)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--one-case"):
        items[:] = {(item.path, item.originalname): item for item in items}.values()

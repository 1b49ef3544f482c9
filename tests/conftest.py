import gc

# Or the collector runs again and again in each story. `gc.freeze()` would go further, but it
# hides objects from `gc.get_referrers`, which Hypothesis relies on.
gc.set_threshold(50_000, 20)


def pytest_addoption(parser):
    parser.addoption(
        "--one-case", action="store_true", help="run only the last case of a parametrized test"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--one-case"):
        items[:] = {(item.path, item.originalname): item for item in items}.values()

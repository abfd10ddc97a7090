import gc
import shutil

import pytest
from point import TESTDATA, Point

pytest.register_assert_rewrite("contract")


@pytest.fixture(scope="session", autouse=True)
def _quick_collections():
    gc.freeze()  # the frameworks' own objects


@pytest.fixture
def start(tmp_path):
    """Starts a real decision point, on the tests' policy with some settings replaced, or on a folder."""
    points = []

    def start(*flags, policy=TESTDATA / "packages", replace=("", "")):
        folder = tmp_path.resolve() / f"point{len(points)}"
        shutil.copytree(policy, folder / "policy")
        settings = folder / "policy/rules.yaml"
        settings.write_text(settings.read_text().replace(*replace))
        points.append(Point(folder, *flags))
        return points[-1]

    yield start
    for point in points:
        point.end()


@pytest.fixture
def point(start):
    return start()

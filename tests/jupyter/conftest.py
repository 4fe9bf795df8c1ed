import pytest
from driver import TREES, Driver
from jupyter_client import KernelManager


@pytest.fixture
def start(jupyter, tmp_path):
    """Starts kernels in a folder that holds the file `trees`, and stops them afterwards."""
    (tmp_path / "trees").write_text(TREES)
    drivers = []

    def start_kernel(manager=None):
        manager = manager or KernelManager(kernel_name="pig")
        if not manager.has_kernel:
            manager.start_kernel(cwd=tmp_path)
        drivers.append(Driver(manager))
        return drivers[-1]

    yield start_kernel
    for driver in drivers:
        driver.client.stop_channels()
    for manager in {driver.manager for driver in drivers}:
        manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(start):
    return start()

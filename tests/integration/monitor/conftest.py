import pytest
from window import QUICK, Window


@pytest.fixture
def window(bus):
    """Warnings are fatal to it, so it must also come through each test and quit cleanly."""
    with Window(bus, env=QUICK) as opened:
        yield opened
        opened.quit()

import pytest
from window import Window


@pytest.fixture
def window(bus):
    """Warnings are fatal to it, so it must also come through each test and quit cleanly."""
    # Loading a software OpenGL would take longer than most of these tests.
    with Window(bus, env={"GDK_DEBUG": "gl-disable"}) as opened:
        yield opened
        opened.quit()

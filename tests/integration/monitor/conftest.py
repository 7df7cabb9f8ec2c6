import pytest
from window import Window


@pytest.fixture
def window(bus):
    """Warnings are fatal to it, so it must also come through each test and quit cleanly."""
    # Loading a software OpenGL would take longer than most of these tests. The switch has moved
    # between versions of GTK.
    with Window(bus, env={"GDK_DEBUG": "gl-disable", "GDK_DISABLE": "gl,vulkan"}) as opened:
        yield opened
        opened.quit()

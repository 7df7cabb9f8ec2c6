"""An application on the first release is sent only the events that it knows."""

import pytest
from apps import App
from batches import Submitter


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("cs,sqlite,app-mine,faults", "context-switches,page-faults"),
        ("user_time duration_time", "user-time"),
        ("{app-rows,cycles,instructions}:u,cs", "{cycles:u,instructions:u},context-switches"),
        ("arm_cmn_77/dtc_cycles/,faults", "page-faults"),
        ("sqlite", "sqlite"),
    ],
)
def test_newer_events_are_left_out(bus, client, asked, sent):
    client.call("Control.SetEvents", "s", asked)
    app = App(bus, None)
    received = Submitter(bus).settings["event-list"]
    if asked == sent:
        assert received == asked
    else:
        assert app.settings(events=received)["events"] == sent


def test_a_current_application_is_sent_them_all(bus, client):
    client.call("Control.SetEvents", "s", "faults,app-rows")
    assert App(bus).settings()["events"] == "page-faults,app-rows"

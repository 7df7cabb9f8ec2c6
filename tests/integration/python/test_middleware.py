"""The corners of WSGI and ASGI, with the test as the server."""

import asyncio
import gc
import sys
import weakref

import pytest
from site_packages import use_here

use_here()
import perfq
from perfq._native import current
from work import touch, units


@pytest.fixture(autouse=True)
def counting():
    perfq.configure(enabled=True, events="page-faults", sample_every=1)
    yield
    assert current() is None


class Seen(list):
    """An application calls it, to let the test read the result of its request afterwards."""

    def __call__(self):
        self.append(current())

    def summarise(self):
        results = map(perfq.Result, self)
        return [(each.name, units(each["page-faults"]), each.labels) for each in results]


@pytest.fixture
def seen():
    return Seen()


def call_wsgi(app, **options):
    environ = {"REQUEST_METHOD": "GET", "PATH_INFO": "/a/1"}
    return perfq.WSGIMiddleware(app, **options)(environ, lambda *_: None)


def test_a_body_is_counted_until_it_is_closed_and_the_server_is_not(seen):
    def app(environ, start_response):
        seen()
        start_response("206 Partial Content", [])
        try:
            with perfq.query("part"):
                yield b"one"
                touch(1)
                yield b"two"
                yield b"never"
        finally:
            touch(2)

    body = call_wsgi(app)
    for part in b"one", b"two":
        assert next(body) == part
        touch(4)
    assert not perfq.Result(seen[0])
    body.close()
    assert seen.summarise() == [("GET (no route)", 3, {"status": "206"})]
    assert units(perfq.Result(seen[0]).own("page-faults")) == 2


def test_a_body_that_is_dropped_ends_its_request(seen):
    assert list(call_wsgi(lambda *_: seen() or iter([b"one"]))) == [b"one"]
    assert seen.summarise() == [("GET (no route)", 0, {})]


@pytest.mark.parametrize("in_body", [False, True])
def test_a_wsgi_exception_passes_through(seen, in_body):
    error = KeyError("mine")

    def fail(*_):
        seen()
        raise error

    with pytest.raises(KeyError) as raised:
        body = call_wsgi((lambda *_: map(fail, [1])) if in_body else fail)
        try:
            list(body)
        finally:
            body.close()
    assert raised.value is error
    assert seen.summarise() == [("GET (no route)", 0, {"exception": "KeyError", "status": "500"})]


def test_a_name_function_names_and_cannot_break_a_request(seen, caplog):
    def app(environ, _):
        seen()
        environ["route"] = "/a/N"
        return [b"fine"]

    for name in lambda environ: environ["route"], lambda _: None, lambda environ: environ["typo"]:
        assert call_wsgi(app, name=name) == [b"fine"]
    assert [name for name, *_ in seen.summarise()] == ["/a/N", *["GET (no route)"] * 2]
    assert "KeyError('typo')" in caplog.text


def test_an_exit_while_a_request_is_named_ends_it_and_passes_on(seen):
    with pytest.raises(SystemExit):
        call_wsgi(lambda *_: seen() or [], name=sys.exit)
    assert seen.summarise() == [("GET (no route)", 0, {})]


def test_a_body_has_a_length_only_if_the_applications_has():
    class Parts(list):
        pass

    assert len(call_wsgi(lambda *_: Parts([b"one", b"two"]))) == 2
    assert not hasattr(call_wsgi(lambda *_: iter([])), "__len__")


def test_a_body_in_a_cycle_ends_its_request_and_is_freed(seen):
    def app(environ, start_response):
        seen()
        environ["mine"] = start_response, marker
        return (part for part in [environ])

    marker = Seen()
    body, watched = call_wsgi(app), weakref.ref(marker)
    next(body)["body"] = body
    body = marker = None
    gc.collect()
    assert (watched(), seen.summarise()) == (None, [("GET (no route)", 0, {})])


def test_the_middleware_takes_keywords_and_passes_on_what_start_response_does():
    def app(environ, start_response):
        return [start_response("200 OK", [], exc_info=None)]

    for enabled in True, False:
        perfq.configure(enabled=enabled)
        body = perfq.WSGIMiddleware(app)(environ={}, start_response=lambda *a, **k: (a, k))
        assert body == [(("200 OK", []), {"exc_info": None})]


def test_a_django_stream_that_is_cut_short_is_charged_for_its_cleaning_up(seen):
    from django.conf import settings
    from django.http import HttpRequest, StreamingHttpResponse
    from perfq.django import middleware

    def stream():
        seen()
        try:
            yield b"one"
        finally:
            touch(2)

    settings.configure()
    response = middleware(lambda _: StreamingHttpResponse(stream()))(HttpRequest())
    assert next(iter(response)) == b"one"
    touch(4)
    response.close()
    assert seen.summarise() == [("OTHER (no route)", 2, {"status": "200"})]


def test_while_off_the_application_gets_and_gives_its_own_objects():
    perfq.configure(enabled=False)
    environ, body = {}, iter([])
    middleware = perfq.WSGIMiddleware(lambda *given: given == ({}, print) and body)
    assert middleware(environ, print) is body


@pytest.mark.parametrize("kind", ["lifespan", "websocket"])
def test_other_scopes_pass_through(kind):
    given = []

    async def app(*arguments):
        given.extend([*arguments, current()])

    asyncio.run(perfq.ASGIMiddleware(app)({"type": kind}, input, print))
    assert given == [{"type": kind}, input, print, None]


def test_a_cancelled_request_is_counted_and_stays_cancelled(seen):
    async def app(scope, receive, send):
        seen()
        touch(1)
        assert await receive() == {"type": "http.disconnect"}
        asyncio.current_task().cancel()
        await asyncio.sleep(60)

    async def receive():
        return {"type": "http.disconnect"}

    scope = {"type": "http", "method": "PUT"}
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(perfq.ASGIMiddleware(app)(scope, receive, None))
    assert seen.summarise() == [("PUT (no route)", 1, {"exception": "CancelledError"})]
    assert scope == {"type": "http", "method": "PUT"}


def test_a_request_that_starts_in_the_context_of_another_is_no_part_of_it(seen):
    """A server does that when the next request on a connection has arrived early."""

    async def app(scope, *_):
        seen()
        touch(scope["units"])
        if scope["units"] == 1:
            await asyncio.create_task(middleware({"type": "http", "units": 2}, None, None))

    middleware = perfq.ASGIMiddleware(app, name=lambda scope: "request")
    asyncio.run(middleware({"type": "http", "units": 1}, None, None))
    assert seen.summarise() == [("request", 1, {}), ("request", 2, {})]

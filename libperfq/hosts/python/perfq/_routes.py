# SPDX-License-Identifier: LGPL-2.1-or-later
"""Learns each request's route from Django, Flask and Starlette.

None of them leaves it where middleware outside could read it, so their entry points are wrapped.
"""

import functools
from collections.abc import Callable
from typing import Any

from ._native import KEY, Request


def find_django_route(request: Any) -> str | None:
    match = request.resolver_match
    if match is None:
        # A cache or a redirect may have answered before the URL was resolved.
        from django.urls import resolve

        try:
            match = resolve(request.path_info, getattr(request, "urlconf", None))
        except Exception:
            return None

    route: str = match.route.removeprefix("^")
    return "/" + route.removesuffix("$").removesuffix("\\Z")


def get_django_carrier(request: Any) -> Any:
    return request.scope if hasattr(request, "scope") else request.META


def _note_django_request(request: Any) -> None:
    counted: Request | None = get_django_carrier(request).get(KEY)
    if counted is not None:
        counted.find_route, counted.routed = find_django_route, request


def _hook_django(base: Any) -> None:
    get_response = base.BaseHandler.get_response
    get_response_async = base.BaseHandler.get_response_async

    @functools.wraps(get_response)
    def noted(handler: Any, request: Any) -> Any:
        _note_django_request(request)
        return get_response(handler, request)

    @functools.wraps(get_response_async)
    async def noted_async(handler: Any, request: Any) -> Any:
        _note_django_request(request)
        return await get_response_async(handler, request)

    base.BaseHandler.get_response = noted
    base.BaseHandler.get_response_async = noted_async


def _find_flask_route(request: Any) -> str | None:
    rule = request.url_rule
    return None if rule is None else str(rule.rule)


def _hook_flask(flask: Any) -> None:
    request_context = flask.Flask.request_context

    @functools.wraps(request_context)
    def noted(app: Any, environ: Any) -> Any:
        context = request_context(app, environ)
        counted: Request | None = environ.get(KEY)
        if counted is not None:
            counted.find_route, counted.routed = _find_flask_route, context.request
        return context

    flask.Flask.request_context = noted


def _note_starlette_route(counted: Request, route: Any) -> None:
    counted.route = counted.mounted_at + route.path


def _note_starlette_mount(counted: Request, mount: Any) -> None:
    counted.mounted_at += mount.path
    # What has no routes, such as a folder of files, takes every path.
    counted.route = None if mount.routes else counted.mounted_at + "/{path}"


def _hook_starlette_class(route_class: Any, note: Callable[[Request, Any], None]) -> None:
    handle = route_class.handle

    @functools.wraps(handle)
    async def noted(route: Any, scope: Any, receive: Any, send: Any) -> None:
        if KEY in scope:
            note(scope[KEY], route)
        await handle(route, scope, receive, send)

    route_class.handle = noted


def _hook_starlette(routing: Any) -> None:
    _hook_starlette_class(routing.Route, _note_starlette_route)
    _hook_starlette_class(routing.Mount, _note_starlette_mount)


HOOKS: dict[str, Callable[[Any], None]] = {
    "django.core.handlers.base": _hook_django,
    "flask": _hook_flask,
    "starlette.routing": _hook_starlette,
}

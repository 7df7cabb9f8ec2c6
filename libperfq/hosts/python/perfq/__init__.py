# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each request or block of work costs: CPU time, page faults, cycles and more.

    application = perfq.WSGIMiddleware(application)  # or ASGIMiddleware, or perfq.django.middleware

    with perfq.query("report", tenant="north") as q:
        ...
    q.result["page-faults"]

A query follows its work into tasks, callbacks, threads and greenlets.
"""

from ._asgi import ASGIMiddleware
from ._follow import carry
from ._query import Query, label, query
from ._result import Result
from ._service import configure, connect
from ._wsgi import WSGIMiddleware

__all__ = [
    "ASGIMiddleware",
    "Query",
    "Result",
    "WSGIMiddleware",
    "carry",
    "configure",
    "connect",
    "label",
    "query",
]

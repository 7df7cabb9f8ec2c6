import threading

import perfq
import views
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.urls import include, path, re_path

settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    MIDDLEWARE=["perfq.django.middleware"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
)


async def order_async(request, n):
    return HttpResponse(await views.order_async(n))


def order(request, n):
    return HttpResponse(views.order(n))


orders = [path("<int:n>", order)]
urlpatterns = [
    path("orders/", include(orders)),
    path("stream/<int:n>", lambda _, n: StreamingHttpResponse(views.stream(n))),
    re_path(r"^sql$", lambda _: HttpResponse(views.select(connection.cursor()))),
    path("file", lambda _: FileResponse(open(__file__, "rb"))),  # noqa: SIM115
    path("fail", lambda _: 1 / 0),
]


def wsgi():
    return get_wsgi_application()


def wrapped_twice():
    return perfq.WSGIMiddleware(get_wsgi_application())


def asgi():
    orders[0] = path("<int:n>", order_async)
    # Django iterates this body on the loop, where it cannot wait for another.
    views.threads = threading.Barrier(1)
    return get_asgi_application()

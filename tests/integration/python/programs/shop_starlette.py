import contextlib

import perfq
import views
from starlette.applications import Starlette
from starlette.responses import FileResponse, PlainTextResponse, StreamingResponse
from starlette.routing import Mount, Route


async def order(request):
    return PlainTextResponse(await views.order_async(request.path_params["n"]))


@contextlib.asynccontextmanager
async def lifespan(_):
    yield


routes = [
    Mount("/orders", routes=[Route("/{n:int}", order)]),
    Route("/stream/{n:int}", lambda r: StreamingResponse(views.stream(r.path_params["n"]))),
    Route("/sql", lambda _: PlainTextResponse(views.select(views.db.cursor()))),
    Route("/file", lambda _: FileResponse(__file__)),
    Route("/fail", lambda _: 1 / 0),
]
application = perfq.ASGIMiddleware(Starlette(routes=routes, lifespan=lifespan))

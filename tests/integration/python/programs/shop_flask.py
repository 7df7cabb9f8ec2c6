import os

import flask
import perfq
import views

app = flask.Flask(__name__)
app.add_url_rule("/orders/<int:n>", "order", views.order)
app.add_url_rule("/stream/<int:n>", "stream", lambda n: flask.Response(views.stream(n)))
app.add_url_rule("/sql", "sql", lambda: views.select(views.db.cursor()))
app.add_url_rule("/file", "file", lambda: flask.send_file(__file__))
app.add_url_rule("/fail", "fail", lambda: 1 / 0)
app.add_url_rule("/pid", "pid", lambda: str(os.getpid()))

application = perfq.WSGIMiddleware(app)

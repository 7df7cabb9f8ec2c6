#!/usr/bin/python3
"""A shop with a slow page: orders.py [REQUESTS]. Without a number it serves until it is stopped."""

import itertools
import sqlite3
import sys
import time

import perfq

perfq.connect("shop")
db = sqlite3.connect("shop.db")
db.executescript("""
    CREATE TABLE IF NOT EXISTS orders AS
      WITH n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n LIMIT 2000)
      SELECT id, iif(id % 2, 'north', 'south') AS tenant FROM n;
    CREATE TABLE IF NOT EXISTS items AS
      SELECT id AS order_id, column1 AS price FROM orders, (VALUES (5), (20), (8), (12));
""")


def show_orders(tenant: str) -> list[tuple[int, int]]:
    orders = db.execute("SELECT id FROM orders WHERE tenant = ? LIMIT 200", [tenant]).fetchall()
    total = "SELECT sum(price) FROM items WHERE order_id = ?"
    return [(order, db.execute(total, [order]).fetchone()[0]) for (order,) in orders]


requests = int(sys.argv[1]) if sys.argv[1:] else None
for tenant in itertools.islice(itertools.cycle(["north", "south"]), requests):
    with perfq.query("GET /orders", tenant=tenant):
        show_orders(tenant)
    if requests is None:
        time.sleep(0.2)

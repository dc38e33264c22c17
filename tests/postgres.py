"""An empty database on the PostgreSQL server that ARENA_TEST_POSTGRES names."""

import os
import uuid
from contextlib import contextmanager

from sqlalchemy import create_engine

from arena.store.database import parse_url
from tests.conftest import lacking


@contextmanager
def empty_database():
    if not (server := os.environ.get("ARENA_TEST_POSTGRES")):
        lacking("a PostgreSQL server: set ARENA_TEST_POSTGRES to its URL")
    name, engine = f"arena_{uuid.uuid4().hex}", create_engine(parse_url(server), isolation_level="AUTOCOMMIT")
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield f"{server.rpartition('/')[0]}/{name}"
        finally:
            admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()

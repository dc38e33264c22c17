"""All of the arena's SQL. Functions take a connection, so that a caller can join them in one transaction."""

from sqlalchemy import Connection

from arena.store.database import Database

__all__ = ["Connection", "Database"]

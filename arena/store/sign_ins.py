"""The browsers that are signed in. Each stands in for a token, and only while that token is valid."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from arena.store.tables import competitors, now, sign_ins


def add(sql: Connection, key_hash: str, token_hash: str, ends_at: datetime, most: int) -> None:
    """Also clears away those that have ended, and all but the `most` newest of this token's."""
    sql.execute(insert(sign_ins).values(key_hash=key_hash, token_hash=token_hash, ends_at=ends_at))
    valid = select(competitors.c.token_hash).where(competitors.c.token_hash.is_not(None))
    same = select(sign_ins.c.key_hash).where(sign_ins.c.token_hash == token_hash)
    surplus = sign_ins.c.key_hash.in_(same.order_by(sign_ins.c.ends_at.desc()).offset(most))
    ended = (sign_ins.c.ends_at < now()) | sign_ins.c.token_hash.not_in(valid)
    sql.execute(delete(sign_ins).where(ended | surplus))


def token_hash(sql: Connection, key_hash: str) -> str | None:
    lasting = sign_ins.c.key_hash == key_hash, sign_ins.c.ends_at >= now()
    found: str | None = sql.scalar(select(sign_ins.c.token_hash).where(*lasting))
    return found


def remove(sql: Connection, key_hash: str) -> None:
    sql.execute(delete(sign_ins).where(sign_ins.c.key_hash == key_hash))

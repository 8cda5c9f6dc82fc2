"""The service's own database: PostgreSQL at DATABASE_URL, or else SQLite."""

import os
import sqlite3
import time
from contextlib import contextmanager

URL = os.environ["DATABASE_URL"]
IS_POSTGRES = URL.startswith("postgresql:")
LATENCY = float(os.environ.get("DATABASE_LATENCY", 0))  # of each transaction


def connect():
    if not IS_POSTGRES:
        return sqlite3.connect(URL, timeout=30)
    import psycopg2
    return psycopg2.connect(URL, application_name="service")


class Database:
    """One connection, which is opened again after an error."""

    def __init__(self):
        self.connection = None

    @contextmanager
    def transaction(self):
        if LATENCY:
            time.sleep(LATENCY)
        self.connection = self.connection or connect()
        try:
            yield self.execute
            self.connection.commit()
        except BaseException:
            self.close()
            raise

    def execute(self, sql, *values):
        cursor = self.connection.cursor()
        cursor.execute(sql.replace("?", "%s") if IS_POSTGRES else sql,
                       [str(value) for value in values])
        return cursor

    def commit(self, sql, *values):
        """Run one statement as a transaction, and return its cursor."""
        with self.transaction() as execute:
            return execute(sql, *values)

    def close(self):
        if self.connection:
            self.connection.close()
        self.connection = None


db = Database()

INVOICE = "INSERT INTO invoices VALUES (?) ON CONFLICT DO NOTHING"

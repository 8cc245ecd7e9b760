"""Real databases for exported queries: DuckDB in memory, and a PostgreSQL server of our own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import psycopg
import pyarrow as pa

_TYPES = {"string": "text", "large_string": "text", "double": "float8", "int64": "bigint"}
_TYPES |= {"bool": "boolean"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class DuckDB:
    target = "duckdb"

    def __init__(self):
        self.connection = duckdb.connect(config={"autoinstall_known_extensions": False})

    def load(self, name, table):
        self.connection.register("incoming", pa.table(table))
        self.connection.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS FROM incoming")

    def run(self, query):
        """The names of the columns, and the rows."""
        cursor = self.connection.execute(query)
        names = [column[0] for column in cursor.description or ()]
        return names, cursor.fetchall() if names else []


class Postgres(DuckDB):
    target = "postgres"

    def __init__(self, connection):
        self.connection = connection

    def load(self, name, table):
        table = pa.table(table)
        columns = ", ".join(f"{quoted(c.name)} {_TYPES[str(c.type)]}" for c in table.schema)
        self.run(f"DROP TABLE IF EXISTS {quoted(name)} CASCADE")
        self.run(f"CREATE TABLE {quoted(name)} ({columns})")
        with self.connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in zip(*table.to_pydict().values(), strict=True):
                copy.write_row(row)


def postgres_programs():
    """The folder with the server's programs, or None. Debian keeps them off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(program).resolve().parent for program in found if program), None)


@contextmanager
def postgres_server():
    """Run a server that listens only on a socket in a temporary folder."""
    programs = postgres_programs()
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        run("initdb", "--no-sync", "--auth=trust", "-U", "tester", "-E", "UTF8", "--locale=C")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "--wait", "-l", f"{folder}/log", "-o", options, "start")
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield Postgres(connection)
        finally:
            run("pg_ctl", "--wait", "-m", "immediate", "stop")

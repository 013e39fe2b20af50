from tests import environment

# Each is about this process's own connection, so it belongs to the run on one database.
collect_ignore = ["test_writer.py" if environment.SHARED else "test_postgresql.py"]

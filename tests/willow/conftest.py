from tests import environment

# It is about this process's own connection, so it belongs to the run on PostgreSQL.
collect_ignore = [] if environment.SHARED else ["test_postgresql.py"]

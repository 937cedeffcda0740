"""Runs the programs of checks on a pool of Celery workers. Celery is imported only once a broker is needed."""

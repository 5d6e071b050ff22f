"""An app with jobs that tests can steer, for real worker processes to run."""

"""A log that is spread over the workers of a Dask cluster."""

from shieldrec.errors import InputError

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise InputError("A cluster needs Dask: run pip install 'shieldrec[dask]'.") from error

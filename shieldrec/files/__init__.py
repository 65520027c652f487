"""Reading and writing tables."""

from shieldrec.files.accounts import read_accounts
from shieldrec.files.csv_output import write_csv
from shieldrec.files.items import read_items
from shieldrec.files.labels import read_labels, read_scores
from shieldrec.files.networks import read_edges, read_forwards, read_profiles
from shieldrec.files.rating_sources import as_ratings, read_ratings
from shieldrec.files.staging import atomic_file, output_folder

__all__ = [
    "as_ratings",
    "atomic_file",
    "output_folder",
    "read_accounts",
    "read_edges",
    "read_forwards",
    "read_items",
    "read_labels",
    "read_profiles",
    "read_ratings",
    "read_scores",
    "write_csv",
]

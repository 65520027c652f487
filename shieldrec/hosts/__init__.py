"""`shield`: one line that puts a scan in front of any recommender's training."""

from shieldrec.hosts.detectors import Listed, Scanner, as_verdict
from shieldrec.hosts.shielded import recommend
from shieldrec.hosts.wrapping import shield

__all__ = ["Listed", "Scanner", "as_verdict", "recommend", "shield"]

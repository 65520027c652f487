"""The parts of `shieldrec bench social`. Each yields rows of data set, variant and measured figures."""

"""Pictures and labelled data sets."""

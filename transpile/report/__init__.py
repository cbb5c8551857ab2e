"""The HTML report. Workers gather a sheet for each script, and `page` joins them."""

"""A verdict in words. Pure; the wording lives in the templates beside this file."""

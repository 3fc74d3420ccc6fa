"""The CANN toolkit, and the vendor package built with it.

setup.py loads this folder by itself, so it imports nothing beyond the standard library.
"""

"""Makefiles, whose targets can build and test a project in any language."""

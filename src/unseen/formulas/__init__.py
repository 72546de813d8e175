"""Formulas as R users type them. They are parsed and computed here, so that no text is ever run as code.

formulaic expands the terms and codes the categories, and sees only names of our own making.
"""

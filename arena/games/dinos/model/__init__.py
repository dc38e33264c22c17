"""What the evaluator and the house bot `master` share: a network that judges a position, and its weights.

This folder is copied into `master`'s bundle, so it imports only itself and the standard library.
"""

"""The neural network, the training loop and the search steps that every learned evaluator shares.

Bots are not given this package. The house bot `master` carries a copy, so it imports only numpy and
the game interface.
"""

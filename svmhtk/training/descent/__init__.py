"""Machines whose prototypes and weights are learnt together, by stochastic gradient descent.

``loop`` runs any objective with ``optimiser``, and ``splicing`` gives frames their neighbours.
``prototypes`` and ``low_rank`` hold the objectives and the schedules of the two kinds of machine.
"""

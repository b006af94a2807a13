"""From margins to one log score for each class.

``options`` lists the methods, ``rule`` runs them in compiled code, and ``refregier_vallet_qp``
solves the coupling problem as the source paper states it.

This folder knows no machine. It may import whatever ``acoustic`` may.
"""

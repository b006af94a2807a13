"""Other programs' models and inputs: LIBSVM, scikit-learn, and what is written for HVite.

This folder may import ``decoding``, ``acoustic`` and whatever those may.
"""

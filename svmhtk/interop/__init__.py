"""Other programs' models and inputs: LIBSVM, scikit-learn, outside scores, and HTK.

This folder may import ``decoding``, ``acoustic`` and whatever those may.
"""

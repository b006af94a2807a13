"""Gaussian HMMs from nothing, which give the kernel machines their first alignment.

This folder may import the shared modules of ``training``, and whatever that may.
"""

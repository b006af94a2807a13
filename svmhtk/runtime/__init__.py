"""What a run may use: threads, a Dask cluster, memory, progress reports and vector kernels.

One ``Resources`` object carries these through the library. Nothing here knows of speech or of
files' contents.

This folder may import only ``errors``, ``limits`` and ``version``.
"""

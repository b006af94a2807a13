"""The compiled kernels of svmhtk, installed as ``svmhtk_kernels``. Private.

The sources are in folders by their job, and a ``.pyi`` file here types each module. The vector
kernels of every folder are compiled together, from ``vector/simd.pyx``.

They neither print nor open files, release the GIL while they work, and trust their
caller to have checked the arrays.

The vector kernels put *frames in the lanes*: a register holds one quantity for several
frames. Every frame therefore meets the same operations in the same order wherever it
falls in a batch, so neither batching nor threads can change a result.
"""

"""Checks the TensorFlow and TFLite readers against running their files. Recording needs TensorFlow.

A case is a model's name, or an op's with the letter of the axis that is tried as the batch, as in
`matmul-a`. A name alone stands for all its cases, and by default all are recorded. Only a wrong
acceptance or a wrong shape fails the comparison.
"""

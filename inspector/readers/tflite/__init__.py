"""TensorFlow Lite models.

`decoding` turns the flatbuffer into the graphs of `tensorflow.syntax`, and `operators` says which
of TensorFlow's ops each operator is, or what it means instead. The rest is the TensorFlow reader's.
"""

from inspector.readers.format import Format

FORMAT = Format(__name__, "TFLite", is_binary=lambda data: data[4:8] == b"TFL3")

"""Saves the TensorFlow examples. It needs TensorFlow, which Graph Inspector does not.

python make_tensorflow.py
"""

from __future__ import annotations

import re
import shutil
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.core.framework.graph_debug_info_pb2 import GraphDebugInfo

HERE = Path(__file__).parent
DEBUG_INFO = "debug/saved_model_debug_info.pb"


class Ranker(tf.Module):
    def __init__(self) -> None:
        self.embedding = layers.Embedding(100, 8)
        self.hidden, self.score = layers.Dense(16, "relu"), layers.Dense(1)

    @tf.function(input_signature=[tf.TensorSpec([None, 12], "int32", "tokens")], autograph=False)
    def __call__(self, tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        pooled = tf.reduce_mean(self.embedding(tokens), axis=1)
        hidden = tf.math.l2_normalize(
            self.hidden(pooled)
        )  # It has no `axis`, so it takes them all.
        return {"score": self.score(hidden)}


def save_ranker(folder: Path) -> None:
    """Without its variables, and with the paths of this machine cut from its call stacks."""
    ranker = Ranker()
    with tempfile.TemporaryDirectory() as saved:
        tf.saved_model.save(ranker, saved, options=tf.saved_model.SaveOptions(save_debug_info=True))
        (folder / DEBUG_INFO).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(saved, "saved_model.pb"), folder)
        info = GraphDebugInfo.FromString(Path(saved, DEBUG_INFO).read_bytes())
    info.files[:] = [re.sub(r".*?/(site-packages/.*|[^/]*)$", r"\1", file) for file in info.files]
    (folder / DEBUG_INFO).write_bytes(info.SerializeToString())


def convert_digits(path: Path) -> None:
    model = keras.Sequential(
        [
            keras.Input((8, 8, 1), batch_size=1, name="image"),
            layers.Conv2D(4, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(10, "softmax"),
        ],
        name="digits",
    )
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    images = np.random.default_rng(0).random((8, 1, 8, 8, 1), "float32")
    converter.representative_dataset = lambda: ([image] for image in images)
    path.write_bytes(converter.convert())


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    save_ranker(HERE / "normalised_over_all_axes")
    convert_digits(HERE / "converted_at_batch_one.tflite")

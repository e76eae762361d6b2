"""From users' files to encoded stores. Nothing here imports TensorFlow."""

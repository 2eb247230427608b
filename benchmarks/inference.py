"""A network's outputs, beside ONNX Runtime on its export: python -m benchmarks.inference"""

import numpy as np
import onnxruntime

from benchmarks.measure import best_seconds, print_header, print_row
from benchmarks.networks import ODD_CNN, PLAIN_CNN, layers_of
from inkdigit import Model, nn
from inkdigit.data import mnist
from inkdigit.jit import cores
from inkdigit.model.onnx import to_onnx
from inkdigit.nn.folding import without_batch_norm


def microseconds_each(run, inputs, batch):
    batches = [inputs[start : start + batch] for start in range(0, len(inputs), batch)]
    return best_seconds(lambda: [run(each) for each in batches], 5) / len(inputs) * 1e6


def onnx_runtime(model, images, batches):
    """Its best over thread counts and batch sizes. It is spared turning bytes into floats."""
    times = []
    for threads in {1, cores()}:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(to_onnx(model), options)
        (entry,) = session.get_inputs()
        inputs = (images / np.float32(255)).reshape(-1, *entry.shape[1:])

        def run(batch, session=session, name=entry.name):
            return session.run(None, {name: batch})

        times += [microseconds_each(run, inputs, batch) for batch in batches]
    return min(times)


def main():
    images = mnist("test").images
    networks = {"`fast`": layers_of("fast"), "`best`": layers_of("best"), "`mlp`": layers_of("mlp")}
    print_header("Network", "Pictures", "inkdigit", "ONNX Runtime", "Ratio")
    for name, layers in (networks | {"Plain CNN": PLAIN_CNN, "Odd CNN": ODD_CNN}).items():
        model = Model(nn.Network(layers, (28, 28, 1)), tuple("0123456789"))
        predict = without_batch_norm(model.network).frozen().predict  # As a Model does.
        for count, batches in (500, [1]), (4096, [256, 4096]):
            ours = theirs = np.inf
            for _ in range(2):  # In turns, so that both meet the machine in the same moods.
                ours = min(ours, microseconds_each(predict, images[:count, ..., None], batches[-1]))
                theirs = min(theirs, onnx_runtime(model, images[:count], batches))
            how = "one at a time" if batches == [1] else "in batches"
            print_row(name, how, f"{ours:.1f} µs", f"{theirs:.1f} µs", f"{theirs / ours:.1f}x")


if __name__ == "__main__":
    main()

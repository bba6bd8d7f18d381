"""The classifier against fastai, and `predict` against Ultralytics."""

import shutil

from harness import Bench, phone_photos


def classifier(bench: Bench) -> None:
    grocery = bench.data / "grocery"
    peer = bench.peer("train", grocery / "train", grocery / "test").json
    for precision in ("auto", "float32"):
        model, seconds = bench.train(f"grocery-{precision}", "--data", grocery, "--set", f"train.precision={precision}")
        bench.report(
            f"Default `train` on grocery, precision `{precision}`",
            f"{bench.scores(grocery, model)['accuracy']:.1%} in {seconds:.0f} s",
            f"fastai: {peer['accuracy']:.1%} in {peer['seconds']} s",
            peer["seconds"] / seconds,
        )
    model, seconds = bench.train("flowers", "--data", bench.data / "flowers")
    scores = bench.scores(bench.data / "flowers", model)
    bench.report("Default `train` on flowers", f"{scores['accuracy']:.1%} of {scores['count']} in {seconds:.0f} s")


def classifier_10m(bench: Bench) -> None:
    model, seconds = bench.train("grocery-10m", "--data", bench.data / "grocery", "--time", "10m")
    accuracy = bench.scores(bench.data / "grocery", model)["accuracy"]
    bench.report("`train --time 10m` on grocery", f"{accuracy:.1%} in {seconds:.0f} s")


def predict(bench: Bench) -> None:
    photos = bench.data / "grocery" / "train"
    model, _ = bench.train("for-predict", "--data", bench.data / "grocery", "--set", "train.steps=20")
    first = sorted(photos.rglob("*.jpg"))
    (one := bench.scratch / "one").mkdir()
    shutil.copy(first[0], one)
    work = {
        "2,640 photos": (photos, 3),
        "one photo": (one, 5),
        "40 photos of 12 MP": (phone_photos(bench, first[::66]), 1),
    }
    bench.peer("predict", one)  # Its first run compiles its modules.
    for name, (folder, repeat) in work.items():
        ours = bench.imgml("predict", folder, "--model", model, repeat=repeat)
        peer = bench.peer("predict", folder, repeat=repeat)
        bench.report(
            f"`predict`, {name}",
            f"{ours.seconds:.2f} s, {ours.peak_megabytes:.0f} MB",
            f"Ultralytics: {peer.seconds:.2f} s, {peer.peak_megabytes:.0f} MB",
            peer.seconds / ours.seconds,
        )

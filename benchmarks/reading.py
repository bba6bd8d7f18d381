"""`captcha` and `digits` against ddddocr, Tesseract and an SVM."""

from pathlib import Path

from harness import Bench

_BY_NAME = "--labels-from-names"


def _plain_captchas(bench: Bench) -> Path:
    if not (folder := bench.scratch / "plain").exists():
        bench.imgml(
            "augment", "--generate", "captcha", "--style", "plain", "--count", 2000, "--seed", 2027, "--out", folder
        )
    return folder


def captcha(bench: Bench) -> None:
    plain = _plain_captchas(bench)
    peer, rate = bench.peer("captcha", plain).json, bench.rate(plain, "captcha")
    bench.report(
        "`captcha`: 2,000 of the plain style, case counts",
        f"{bench.scores(plain, 'captcha')['accuracy']:.1%}, {rate:.0f} a second",
        f"ddddocr: {peer['exact']:.1%}, {peer['per_second']:.0f} a second",
        rate / peer["per_second"],
    )
    for name in ("wilhelmy", "cs4243"):
        test = bench.data / f"captcha-{name}" / "test"
        accuracy = bench.scores(test, "captcha", _BY_NAME, "--ignore-case")["accuracy"]
        peer = bench.peer("captcha", test).json
        bench.report(
            f"`captcha` on {name}, never seen, case ignored", f"{accuracy:.1%}", f"ddddocr: {peer['caseless']:.1%}"
        )
    _fine_tune(bench, "captcha", "captcha-wilhelmy", "60s", _BY_NAME)


def captcha_10m(bench: Bench) -> None:
    _fine_tune(bench, "captcha", "captcha-cs4243", "10m", _BY_NAME)


def digits(bench: Bench) -> None:
    for name in ("digits-tiny", "digits-usps"):
        peer = bench.peer("digits", bench.data / name / "train", bench.data / name / "test").json
        others = f"ddddocr: {peer['ddddocr']:.1%}" + (
            f"; Tesseract: {peer['tesseract']:.1%}" if "tesseract" in peer else ""
        )
        bench.report(f"`digits` on {name}", f"{bench.scores(bench.data / name, 'digits')['accuracy']:.1%}", others)
        _fine_tune(bench, "digits", name, "60s", peer=f"SVM: {peer['svm_trained']:.1%}")


def _fine_tune(bench: Bench, model: str, name: str, time: str, *flags: str, peer: str = "") -> None:
    folder, seconds = bench.train(name, "--model", model, "--data", bench.data / name, "--time", time, *flags)
    accuracy = bench.scores(bench.data / name, folder, "--ignore-case", *flags)["accuracy"]
    bench.report(f"`train --model {model} --time {time}` on {name}", f"{accuracy:.1%} in {seconds:.0f} s", peer)


def reading_baselines(bench: Bench) -> None:
    model, _ = bench.train("contours", "--config", "configs/baselines/captcha-contours.yaml")
    scores = bench.scores(_plain_captchas(bench), model)
    bench.report(
        "Contours and a perceptron: plain strings; characters",
        f"{scores['accuracy']:.1%}; {scores['char_accuracy']:.1%}",
    )
    for name in ("digits-tiny", "digits-usps"):
        model, _ = bench.train(
            f"canvas-{name}", "--config", "configs/baselines/digits-perceptron.yaml", "--data", bench.data / name
        )
        bench.report(f"Canvas and a perceptron on {name}", f"{bench.scores(bench.data / name, model)['accuracy']:.1%}")

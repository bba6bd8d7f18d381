import sys
from typing import Annotated, Any

import typer

from imgml.cli import shared


@shared.with_task_options
def serve(
    model: Annotated[
        str,
        typer.Option("--model", "-m", metavar="M", envvar="IMGML_MODEL", help="A registry name or a model folder."),
    ],
    host: Annotated[
        str, typer.Option(metavar="H", help="Where to listen. 0.0.0.0 lets a phone on the same network in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any free port.")] = 0,
    max_queue: Annotated[int, typer.Option(metavar="N", help="Turn uploads away while this many are in hand.")] = 16,
    device: shared.Device = "cpu",
    max_megapixels: shared.MaxMegapixels = 200,
    max_megabytes: shared.MaxMegabytes = 50,
    **options: Any,
) -> None:
    """Serve a model to a phone's camera and to scripts, and print its address.

    \b
    Examples:
      imgml serve --model fruit --host 0.0.0.0
      imgml serve --model contrast --level AAA --port 8000
      curl --data-binary @photo.jpg 'http://127.0.0.1:8000/predict?token=...'
    """
    import segno

    from imgml.serve import serve

    limits = shared.limits(max_megapixels, max_megabytes)
    server = serve(model, host=host, port=port, max_queue=max_queue, device=device, limits=limits, **options)
    print(server.address, flush=True)
    segno.make_qr(server.address).terminal(sys.stderr, compact=True, border=2)
    for address in server.addresses[1:]:
        shared.say(f"also at {address}")
    if server.loopback:
        shared.say("only this machine can connect; for a phone, add --host 0.0.0.0. Ctrl-C stops.")
    else:
        shared.say("scan the code with a phone on the same network. Ctrl-C stops.")
    server.wait()

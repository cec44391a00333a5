import gc

# Imports make many objects and almost no garbage, so collecting would only slow a cold start.
gc.disable()

from functions.api.app import create_app  # noqa: E402
from functions.api.http.calls import Site  # noqa: E402
from functions.api.http.gateway import gateway_handler  # noqa: E402
from shared.runtime.lambdas import environment  # noqa: E402

api = gateway_handler(create_app(Site(*environment())))

gc.freeze()
gc.enable()

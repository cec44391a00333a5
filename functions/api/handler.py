import gc
import os

# Imports make many objects and almost no garbage, so collecting would only slow a cold start.
gc.disable()
# Or pydantic would read every installed library's metadata, in search of plugins.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")

from pydantic import BaseModel  # noqa: E402

# A request uses a few of the API's many models, so each is built when it is first used.
BaseModel.model_config["defer_build"] = True

from functions.api.app import create_app  # noqa: E402
from functions.api.http.allowance import Allowance  # noqa: E402
from functions.api.http.calls import Site  # noqa: E402
from functions.api.http.gateway import gateway_handler  # noqa: E402
from shared.runtime.lambdas import environment  # noqa: E402

_site = Site(*environment())
_gigabytes = int(os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", 1024)) / 1024
_allowance = Allowance(_site.store, _site.settings.visitor_budget, _gigabytes)
api = gateway_handler(create_app(_site, _allowance))

gc.freeze()
gc.enable()

"""The Jinja environment. Compiling templates is most of a first page's time, so a package has
them compiled already: python -m functions.api.pages.templating
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from functions.api.pages.filters import FILTERS
from functions.api.pages.rendering import with_query
from shared.core.records import MAX_NAME_LENGTH
from shared.storage.readers import passwords

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def environment() -> "Environment":
    # Imported late, to keep Jinja off the cold start of the JSON routes.
    import jinja2

    sources, compiled = Path(__file__).with_name("templates"), _compiled_folder()
    made = jinja2.Environment(
        loader=jinja2.ModuleLoader(compiled)
        if compiled.is_dir()
        else jinja2.FileSystemLoader(sources),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(passwords=passwords, name_length=MAX_NAME_LENGTH, with_query=with_query)
    made.filters.update({function.__name__: function for function in FILTERS})
    return made


def _compiled_folder() -> Path:
    from jinja2 import __version__  # the generated code is for one version

    return Path(__file__).with_name(f"templates-for-jinja-{__version__}")


if __name__ == "__main__":
    environment().compile_templates(_compiled_folder(), zip=None, ignore_errors=False)

"""The web page."""

import os

# Gradio reads these as it is imported. Left over from another app, they could share the page or its files.
for _name in list(os.environ):
    if _name.startswith("GRADIO_") and _name != "GRADIO_ANALYTICS_ENABLED":
        del os.environ[_name]

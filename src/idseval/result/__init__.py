"""The frozen values of a result. They are the JSON format, and every view is drawn from them."""

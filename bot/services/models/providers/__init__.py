"""One module for each provider, with a function `open_model(name, settings)`. It imports its SDK only then."""

"""A controller for each screen: it hears the view, calls the model, and tells the view."""

"""The app: a NiceGUI client that reads on this machine and trains on a server.

`model` holds the state and the rules and knows nothing of the browser, `views` draw it, and
`controller` turns what the user does into calls on the model. `site` puts them behind `guard`.
"""

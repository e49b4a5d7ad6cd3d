"""The web app: server-rendered pages over `Vault`.

`guard.py` stands before every request, `pages/` has a module for each page, and `markdown.py`
makes a note inert HTML. The scripts in `static/` only add comfort: every action is a form.
"""

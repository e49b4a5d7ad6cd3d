"""The web app: server-rendered pages over `Vault`.

`guard.py` checks every request, the `*_pages.py` modules answer it, and `note_html.py` turns a note
into safe HTML. The scripts in `static/` only add comfort: every action is a form.
"""

import re

from tests.index.sample_files import pdf

TRAP = "<img src=x onerror=alert(1)>"


def test_a_hit_in_a_document_leads_to_its_text(vault_of, serve):
    vault = vault_of({"Home/Kiln.pdf": pdf("Kiln", f"The damper sticks {TRAP}")}, "model: none")
    vault.index()
    app = serve(vault.root).signed_in()
    found = app.client.get("/search?q=damper").text
    link = re.search(r'href="(/note/Home/Kiln.pdf\?line=\d+)', found)[1]
    text = app.client.get(link).text
    assert "page 2" in found and '<span id="line"></span>The damper sticks &lt;img' in text
    assert app.client.get("/file/Home/Kiln.pdf").headers["content-type"] == "application/pdf"
    assert "<span>page 2</span>" in app.page("/memory/why?q=the+damper+sticks")

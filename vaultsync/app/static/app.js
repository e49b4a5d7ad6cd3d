// Comforts only: every page works without this file.

const TYPING_PAUSE = 150;

function signInFromFragment() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  const form = document.getElementById("sign-in");
  if (form) {
    form.elements.token.value = token;
    form.submit();
  }
}

function searchWhileTyping(form) {
  const results = document.getElementById("results");
  let timer, asking;

  async function ask() {
    const address = `${form.action}?${new URLSearchParams(new FormData(form))}`;
    const headers = { "X-Results-Only": "1" };
    try {
      const answer = await fetch(address, { headers, signal: asking.signal });
      if (!answer.ok) return form.submit();
      results.innerHTML = await answer.text();
    } catch (error) {
      if (error.name !== "AbortError") results.textContent = "The app cannot be reached.";
      return;
    }
    history.replaceState(null, "", address);
    for (const tab of document.querySelectorAll(".tabs a")) {
      tab.search = new URLSearchParams({ q: form.elements.q.value });
    }
    const summary = results.querySelector("[data-summary], h2");
    document.getElementById("announcement").textContent = summary?.textContent ?? "";
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    asking?.abort();
    asking = new AbortController();
    timer = setTimeout(ask, TYPING_PAUSE);
  });
}

// A form is sent once, and the page that follows opens where this one was scrolled to.
function send(event) {
  const form = event.target;
  if (form.method !== "post" || event.submitter?.formMethod === "dialog") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 5000);
  form.elements.at?.remove();
  // Where storage is switched off, this throws, and the form is sent all the same.
  sessionStorage.setItem("place", JSON.stringify([location.pathname, scrollY]));
}

function returnToPlace() {
  const [path, top] = JSON.parse(sessionStorage.getItem("place")) ?? [];
  sessionStorage.removeItem("place");
  if (path === location.pathname) scrollTo(0, top);
}

function slashSearches(event) {
  const isTyping = event.target.closest("input, textarea, select");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const field = document.querySelector("[data-live] [name=q]");
  if (field) field.focus();
  else document.querySelector(".sections a[href$='/search']")?.click();
}

signInFromFragment();
addEventListener("hashchange", signInFromFragment);
document.querySelectorAll("[data-live]").forEach(searchWhileTyping);
document.addEventListener("submit", send);
document.addEventListener("keydown", slashSearches);
returnToPlace();

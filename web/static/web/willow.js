// Every page works without this script. It adds live updates and a few conveniences.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const toEnd = (pane) => (pane.scrollTop = pane.scrollHeight);
const atEnd = (pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
// The CSRF token is masked anew in each response, which is no change. Nor is a quote that the reader has opened.
const markup = (element) => element.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"| open=""/g, "");

// While <main> has data-poll, the page is fetched again every so many seconds. Each [data-live] part that changed is
// swapped and each [data-append] list grows; a new data-phase swaps all of <main>.
// With a data-stream it is fetched only when that says so, or while that cannot be reached.
let stream, listenAt = 0, stale = false, waiting;

async function poll() {
  waiting = null;
  const main = document.querySelector("main[data-poll]");
  if (!main) return;
  if (document.hidden) hangUp();
  else if (stale || stream?.readyState !== WebSocket.OPEN) {
    stale = false;
    try {
      const headers = { "Willow-Phase": main.dataset.phase ?? "", "Willow-After": main.dataset.after ?? "" };
      const response = await fetch(main.dataset.source ?? location.pathname + location.search, { headers });
      if (response.redirected || [403, 404].includes(response.status)) return location.assign(response.url);
      if (!response.ok) throw new Error(response.statusText);
      update(main, new DOMParser().parseFromString(await response.text(), "text/html"));
      listen();
    } catch {
      stale = true; // The server is restarting or the network is away; the next poll catches up.
    }
  }
  waiting = setTimeout(poll, (document.querySelector("main").dataset.poll ?? 0) * 1000);
}

// Only just after a fetch, while the page's ticket is good.
function listen() {
  const { stream: url, ticket, after } = document.querySelector("main")?.dataset ?? {};
  if (!url || stream || Date.now() < listenAt) return;
  listenAt = Date.now() + 10_000;
  stream = new WebSocket(`${url}?after=${after || 0}`, `bearer.${ticket}`);
  stream.onclose = () => (stream = null);
  stream.onmessage = ({ data }) => {
    const news = JSON.parse(data);
    if (news.type === "lines") return hear(news);
    stale = true;
    if (!waiting) return; // It is being fetched just now.
    clearTimeout(waiting);
    poll();
  };
}

function hangUp() {
  if (stream) Object.assign(stream, { onclose: null, onmessage: null }).close();
  [stream, listenAt] = [null, 0];
}

function hear({ html, last, gone }) {
  const main = document.querySelector("main");
  const following = all("[data-follow]").filter(atEnd);
  grow(document.getElementById("lines"), new DOMParser().parseFromString(html, "text/html").body);
  for (const id of gone) document.getElementById(`line-${id}`)?.remove();
  main.dataset.after = Math.max(main.dataset.after, last);
  following.forEach(toEnd);
}

// An item that is there already, such as a caption that has grown, keeps its place.
function grow(list, more) {
  for (const item of [...more.children]) {
    const before = document.getElementById(item.id);
    if (before) before.replaceWith(item);
    else list.append(item);
  }
}

function swap(page) {
  for (const part of all("[data-live], [data-append]")) {
    const twin = page.getElementById(part.id);
    if (!twin) continue;
    if ("append" in part.dataset) grow(part, twin);
    else if (markup(twin) !== markup(part)) part.replaceChildren(...twin.childNodes);
  }
}

function update(main, page) {
  const fresh = page.querySelector("main");
  if (fresh.dataset.phase !== main.dataset.phase) {
    const focused = document.activeElement.id;
    for (const control of all("textarea[id], input[id]:not([type=file])", main)) {
      const twin = page.getElementById(control.id);
      if (twin) twin.value = control.value;
    }
    main.replaceWith(fresh);
    hangUp(); // Lines that came meanwhile went with the old <main>; a new stream starts where the fresh one ends.
    document.getElementById(focused)?.focus();
    all("[data-follow]").forEach(toEnd);
    return;
  }
  const following = all("[data-follow]").filter(atEnd);
  swap(page);
  delete main.dataset.poll;
  Object.assign(main.dataset, fresh.dataset);
  following.forEach(toEnd);
}

document.addEventListener("click", async ({ target }) => {
  for (const menu of all("details.menu[open]")) menu.open = menu.contains(target);
  if (target.dataset.copy) {
    const source = document.getElementById(target.dataset.copy);
    getSelection().selectAllChildren(source);
    await navigator.clipboard?.writeText(source.textContent);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") all("details.menu[open]").forEach((menu) => (menu.open = false));
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.target.matches(".composer textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

// A button with data-confirm asks first, unless the box in data-confirm-unless is ticked. Nothing is sent twice.
document.addEventListener("submit", (event) => {
  const form = event.target, { confirm: question, confirmUnless } = event.submitter?.dataset ?? {};
  if (form.ariaBusy || (question && !form.elements[confirmUnless]?.checked && !confirm(question))) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 10_000);
});

for (const zone of all("form[data-guess-zone] select[name=time_zone]")) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...zone.options].some((option) => option.value === here)) zone.value = here;
}

// [data-when="name=value"] shows only while that field has that value.
function reveal() {
  for (const part of all("[data-when]")) {
    const [name, value] = part.dataset.when.split("=");
    part.hidden = document.getElementsByName(name)[0]?.value !== value;
  }
}
document.addEventListener("change", reveal);
reveal();

// Sending a form reloads the page, which then carries on where the member was typing.
addEventListener("submit", ({ target }) => {
  const box = target.querySelector("[id$=-text]");
  if (box) sessionStorage.typingIn = box.id;
});
const refused = document.querySelector("[role=alert]");
if (!refused) document.getElementById(sessionStorage.typingIn)?.focus();
delete sessionStorage.typingIn;

// A refused form opens at what is wrong with it.
if (refused) {
  const place = refused.closest(".field, form") ?? refused;
  for (const part of all("details, [data-when]")) if (part.contains(refused)) Object.assign(part, { open: true, hidden: false });
  refused.tabIndex = -1;
  const control = place.querySelector("[aria-invalid], :scope > fieldset input") ?? refused;
  control.focus({ preventScroll: true });
  refused.scrollIntoView({ block: "center" });
}

// Every page learns of a new approval or notice.
async function lookForNews() {
  const banner = document.getElementById("waiting");
  if (!banner || document.hidden) return;
  const response = await fetch(`${banner.dataset.source}?at=${encodeURIComponent(location.pathname)}`, { redirect: "error" }).catch(() => null);
  if (response?.ok) swap(new DOMParser().parseFromString(await response.text(), "text/html"));
}
setInterval(lookForNews, 5000);
document.addEventListener("visibilitychange", lookForNews);

if (!location.hash.startsWith("#line-")) all("[data-follow]").forEach(toEnd);
waiting = setTimeout(poll, 500);
listen();

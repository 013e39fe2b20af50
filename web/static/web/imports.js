// Sends the import page's files one at a time: first to see who speaks in each, and then to import it.

const [form, chooser, folder, start, list, progress, tally] = ["import", "files", "folder", "start", "found", "progress", "tally"]
  .map((id) => document.getElementById(id));
const extensions = chooser.accept.split(",");
const files = new WeakMap(); // by row
let work = Promise.resolve();

const chosen = () => [...list.children].filter((row) => row.querySelector("[type=checkbox]:checked"));

async function send(entry, step, row) {
  const { file, path } = entry;
  const body = new FormData();
  for (const name of ["csrfmiddlewaretoken", "agent"]) body.set(name, form.elements[name].value);
  for (const input of row?.querySelectorAll("input[name]") ?? []) {
    if (input.value !== input.defaultValue) body.set(input.name, input.value);
  }
  if (file.lastModified > Date.UTC(2000)) body.set("saved_at", new Date(file.lastModified).toISOString());
  body.set("path", path);
  body.set("do", step);
  body.set("files", file.slice(0, Number(form.dataset.maxBytes) + 1), file.name); // enough to be refused as too large
  let fresh;
  try {
    const response = await fetch(form.action, { method: "POST", body });
    fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-outcome]");
  } catch {
    // The row says so, and the other files still get their turn.
  }
  if (!fresh) {
    fresh = Object.assign(document.createElement("li"), { className: "error" });
    fresh.textContent = `${path} did not reach Willow. Check that you are online and signed in, and choose it again.`;
    fresh.dataset.outcome = "not sent";
  }
  files.set(fresh, entry);
  if (row) row.replaceWith(fresh);
  else list.append(fresh);
  list.hidden = false;
}

// A second drop waits for the first.
function inTurn(find, act) {
  work = work.then(async () => {
    const items = await find().catch(() => []);
    Object.assign(progress, { max: items.length, value: 0, hidden: false });
    for (const item of items) {
      count();
      await act(item);
      progress.value += 1;
    }
    progress.hidden = true;
    count();
    if (!items.length) tally.textContent = "No transcripts were found there.";
  });
}

function count() {
  const outcomes = Object.groupBy(list.children, (row) => row.dataset.outcome);
  tally.textContent = Object.entries(outcomes).map(([outcome, rows]) => `${rows.length} ${outcome}`).join(", ");
  start.disabled = !progress.hidden || !chosen().length;
}

const isTranscript = (path) => extensions.some((each) => path.toLowerCase().endsWith(each)) && !/\/(\.|~\$)/.test(path);
const preview = (find) => inTurn(find, (entry) => send(entry, "preview"));

// Of a folder's files only transcripts count, but one that is dropped by itself is always tried.
async function filesIn(entry, alone) {
  if (entry.isFile) {
    if (!alone && !isTranscript(entry.fullPath)) return [];
    return [{ file: await new Promise((...settle) => entry.file(...settle)), path: entry.fullPath.slice(1) }];
  }
  const found = [], reader = entry.createReader();
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const each of batch) found.push(...(await filesIn(each, false)));
  }
  return found;
}

for (const input of [chooser, folder]) {
  input.addEventListener("change", () => {
    const entries = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
    input.value = "";
    preview(async () => entries.filter(({ path }) => input === chooser || isTranscript(path)));
  });
}
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? filesIn(entry, true) : [{ file, path: file.name }];
  });
  preview(async () => (await Promise.all(found)).flat());
});
start.addEventListener("click", (event) => {
  event.preventDefault();
  inTurn(async () => chosen(), (row) => send(files.get(row), "import", row));
});
list.addEventListener("change", count);
addEventListener("beforeunload", (event) => progress.hidden || event.preventDefault());

document.getElementById("preview").hidden = true;
folder.parentElement.hidden = chooser.required = false;
count();

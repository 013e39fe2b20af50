// Plays the agent's voice: a preview in the Meetings block, and what it says in the rehearsal room.

const speakers = new AudioContext();

async function play(response) {
  const source = new AudioBufferSourceNode(speakers, { buffer: await speakers.decodeAudioData(await response.arrayBuffer()) });
  source.connect(speakers.destination);
  source.start();
  await new Promise((ended) => (source.onended = ended));
}

async function preview(button) {
  const status = document.getElementById("voice-preview");
  const typed = (name) => document.querySelector(`[name=${name}]`).value;
  const body = new URLSearchParams({ voice: typed("meetings-voice"), csrfmiddlewaretoken: typed("csrfmiddlewaretoken") });
  [button.disabled, status.textContent] = [true, "Making it…"];
  try {
    const response = await fetch(button.dataset.preview, { method: "POST", body });
    if (response.status === 422) return (status.textContent = await response.text());
    status.textContent = "Playing…";
    await play(response);
    status.textContent = "";
  } catch {
    status.textContent = "It could not be played.";
  } finally {
    button.disabled = false;
  }
}

// Sending a form reloads the page, so what it has heard is kept in the tab.
async function listen() {
  const button = document.getElementById("voice-sound");
  if (!button) return;
  // A browser may allow no sound until the page has been clicked.
  button.hidden = speakers.state === "running";
  try {
    const heard = (sessionStorage.heardClips ?? "").split(",").slice(-9);
    const response = button.hidden && (await fetch(`${button.dataset.sound}?heard=${heard}`));
    if (response.status === 200) {
      sessionStorage.heardClips = [...heard, response.headers.get("Willow-Clip")];
      await play(response);
      return listen();
    }
  } catch {
    // The server is restarting or the network is away.
  }
  setTimeout(listen, 400);
}

document.addEventListener("click", ({ target }) => {
  speakers.resume();
  if (target.dataset.preview) preview(target);
});
// A block's own part comes before its form, and this button belongs by its field.
document.querySelector("[data-field=meetings-voice]")?.after(document.querySelector("[data-preview]").parentNode);
setTimeout(listen, 200);

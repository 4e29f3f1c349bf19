// Talking to the supervisor.

// A ticket has just begun a session. Session storage belongs to this tab and this port.
const [newSession, newView] = (byId("session").getAttribute("content") ?? "").split(" ");
byId("session").remove();
if (newSession && newView) {
  sessionStorage.setItem("session", newSession);
  history.replaceState(null, "", `/?v=${newView}${location.hash}`);
}

/** Once the supervisor has gone, anything could listen on its port, so nothing more is sent. */
let gone = false;

/** @returns {Record<string, string>} */
function passes() {
  const query = new URLSearchParams(location.search);
  return {
    Authorization: `Bearer ${query.get("k") ?? query.get("v") ?? ""}`,
    "X-Rulith-Session": sessionStorage.getItem("session") ?? "",
  };
}

/**
 * Reads, or with a body changes.
 * @template T
 * @param {string} path @param {object} [body] @returns {Promise<Reply<T>>}
 */
async function call(path, body) {
  const silent = { error: { summary: "the supervisor did not answer", hints: ["run `rulith status` to see why"] } };
  if (gone) return silent;
  try {
    const response = await fetch(path, { headers: passes(), ...(body && { method: "POST", body: JSON.stringify(body) }) });
    if (response.status === 401 || response.status === 403) {
      return { error: { summary: "this tab may not do that", hints: ["run `rulith open` for a tab that can make changes"] } };
    }
    return await response.json();
  } catch {
    return silent;
  }
}

/** @param {AbortSignal} signal @returns {AsyncGenerator<State>} */
async function* states(signal) {
  const response = await fetch("/api/events", { headers: passes(), signal });
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (pending + part.value).split("\n");
    pending = lines.pop() ?? "";
    for (const line of lines) yield JSON.parse(line);
  }
}

/**
 * Follows the supervisor until it goes. A hidden tab lets go meanwhile, since
 * a browser allows only six connections to one address.
 * @param {(state: State) => void} show
 */
async function follow(show) {
  let run = "";
  for (;;) {
    const hidden = new AbortController();
    document.addEventListener("visibilitychange", () => document.hidden && hidden.abort(), { signal: hidden.signal });
    try {
      for await (const state of states(hidden.signal)) {
        if ((run ||= state.run) !== state.run) break;
        show(state);
      }
    } catch (error) {
      if (!(error instanceof TypeError || error instanceof DOMException || error instanceof SyntaxError)) throw error;
    }
    if (!hidden.signal.aborted) break;
    while (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  }
  gone = true;
}

// Settings, Advanced: the diagnosis and the isolation switches.

/** @param {Reply<Findings> | undefined} diagnosis @param {Agent[]} agents */
function drawDiagnosis(diagnosis, agents) {
  const off = agents.filter((agent) => agent.isolation === "off").map((agent) => agent.name);
  draw("diagnosis", [diagnosis, off], () => {
    if (diagnosis?.error) return faultNotice(diagnosis.error);
    if (!diagnosis?.result) return empty("Checking…");
    const { checks, unprotected } = diagnosis.result;
    const isolation = checks.find((check) => check.id === "isolation");
    return [
      facts([
        ["Model commands", !isolation || isolation.status === "fail" ? badge("fail", "cannot be isolated here")
          : badge(isolation.status, isolation.status === "ok" ? "isolated" : "isolated, with exceptions")],
        ["Unprotected folders", !unprotected?.length ? "None"
          : unprotected.map((flaw) => [el("p", { class: "path" }, flaw.path), troubleLines({ reason: flaw.cause, fix: flaw.fix })])],
        ["Agents with isolation off", off.join(", ") || "None"],
      ]),
      table(["Check", "Result", "Details"], checks.map((check) => [
        el("strong", {}, sentence(check.id)),
        badge(check.status, { ok: "ok", warn: "warning", fail: "failed" }[check.status]),
        troubleLines({ reason: check.detail, fix: check.fix }),
      ])),
    ];
  });
}

/** What the last turn of each Agent's switch did. It outlasts a redraw. @type {Map<string, HTMLElement>} */
const turnOutcomes = new Map();

/** @param {Agent[]} agents */
function drawSwitches(agents) {
  draw("switches", agents.map((agent) => [agent.name, agent.isolation]), () => agents.map(({ name, isolation }) => {
    const outcome = turnOutcomes.get(name) ?? el("div", { id: `turned:${name}`, role: "status" });
    turnOutcomes.set(name, outcome);
    const text = "Run without isolation (not recommended)";
    const off = isolation === "off";
    return el("div", { class: "item" },
      el("p", {}, el("strong", {}, name)),
      el("label", { class: "switch" }, text,
        button("", { id: `switch:${name}`, role: "switch", "aria-checked": String(off), "aria-label": `${text}: ${name}` },
          () => (off ? isolate(name) : stopIsolating(name)))),
      outcome);
  }));
}

/** @param {string} agent */
async function stopIsolating(agent) {
  if (!await confirmed("isolation", agent, `turned:${agent}`)) return;
  /** @type {Reply<Ended>} */
  const { result, error } = await call("/api/isolation/off", { agent });
  fill(`turned:${agent}`, error ? faultNotice(error) : notice("warn", result?.notice ?? ""));
}

/** @param {string} agent */
async function isolate(agent) {
  fill(`turned:${agent}`, notice("plain", "Stopping what unisolated commands left running…"));
  /** @type {Reply<Ended>} */
  const reply = await call("/api/isolation/on", { agent });
  const title = reply.result?.notice ?? "";
  const quiet = !reply.error && !reply.result?.stopped?.length;
  fill(`turned:${agent}`, quiet ? notice("ok", title, el("p", {}, "Nothing was left running.")) : endedNotice(title, reply));
}

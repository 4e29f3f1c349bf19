// Joins the views to the supervisor's state and to the address.

/** @type {State | undefined} */
let latest;
/** @type {Reply<Findings> | undefined} */
let diagnosis;
let diagnoses = 0;

function drawAll() {
  draw("notices", [gone, latest?.canChange, latest?.trouble], () => [
    gone && notice("fail", "The supervisor has stopped",
      el("p", {}, prose("What this page shows is out of date. Run `rulith service start`, then `rulith open`."))),
    !gone && latest && !latest.canChange && notice("plain", "This tab only reads", el("p", {}, prose("To make changes, run `rulith open`."))),
    !gone && latest?.trouble && faultNotice(latest.trouble),
  ]);
  for (const fieldset of document.querySelectorAll("[data-changes]")) fieldset.toggleAttribute("disabled", gone || !latest?.canChange);
  byId("check-again").toggleAttribute("disabled", gone);
  drawVerdict(diagnosis);
  if (!latest) return;
  drawOverview(latest);
  drawProjects(latest);
  drawAgents(latest);
  drawDiagnosis(diagnosis, latest.status.agents);
  drawSwitches(latest.status.agents);
}

/** @param {Promise<Reply<Findings>>} asked */
async function diagnose(asked) {
  const mine = ++diagnoses;
  const reply = await asked;
  if (mine === diagnoses) diagnosis = reply;
  drawAll();
  return reply;
}

/** What would change the diagnosis. That reads the whole release, so a log line must not. @param {State} state */
function standing({ status, projects }) {
  return JSON.stringify([status.release.path, status.release.signer, status.sandbox, projects,
    status.agents.map((agent) => [agent.name, agent.isolation, agent.reason, Object.values(agent.roles).map((role) => role.state)])]);
}

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.getAttribute("href") === location.hash) ?? links[0];
  for (const link of links) {
    const name = link.getAttribute("href")?.slice(1);
    byId(`view-${name}`).hidden = link !== current;
    link.ariaCurrent = link === current ? "page" : null;
  }
  document.title = `${current?.textContent} · Rulith`;
}

addEventListener("hashchange", () => {
  showView();
  byId("log").scrollTop = byId("log").scrollHeight;
  /** @type {HTMLElement | null} */ (document.querySelector("section:not([hidden]) h1"))?.focus();
});

on(byId("check-again"), "click", async () => {
  await diagnose(call("/api/diagnosis"));
  fill("diagnosis-outcome", el("p", { class: "muted" }, `Checked at ${new Date().toLocaleTimeString()}.`));
});

on(byId("fix"), "click", async () => {
  const { result, error } = await diagnose(call("/api/fix", {}));
  const mended = result?.mended ?? [];
  fill("diagnosis-outcome", !error && (mended.length > 0 ? notice("ok", "Mended", list(mended)) : notice("plain", "There was nothing that is safe to mend by itself")));
});

showView();
drawAll();
follow((state) => {
  if (!latest || standing(latest) !== standing(state)) diagnose(call("/api/diagnosis"));
  latest = state;
  drawAll();
}).then(() => {
  dialog.close();
  drawAll();
});

// Projects and Agents.

/** @param {State} state */
function drawProjects({ projects, status }) {
  const names = status.agents.map((agent) => agent.name);
  const chosen = field("project-agent").value;
  draw("project-agent", names, () => names.map((name) => el("option", name === chosen ? { selected: "" } : {}, name)));

  draw("project-list", projects, () => !projects?.length ? empty("No project is open, so commands have nowhere to work yet.")
    : projects.map(({ path, agent, state }) => el("div", { class: "item" },
      el("div", {}, el("p", { class: "path" }, path),
        el("p", { class: "muted" }, `Agent ${agent} `, state !== "open" && badge("warn", `folder ${state}`))),
      button("Revoke", { id: `revoke:${agent}:${encodeURI(path)}`, class: "danger", "aria-label": `Revoke ${path} from ${agent}` }, async () => {
        fill("projects-outcome", endedNotice(`Revoked ${path}`, await call("/api/project/revoke", { agent, path })));
        byId("project-path").focus();
      }))));
}

on(byId("open-project"), "submit", async () => {
  /** @type {Reply<Project>} */
  const { result, error } = await call("/api/project/open", { agent: field("project-agent").value, path: field("project-path").value });
  fill("projects-outcome", error ? faultNotice(error) : notice("ok", `Opened ${result?.path}`));
  if (!error) field("project-path").value = "";
});

/** @param {State} state */
function drawAgents({ status, variables }) {
  draw("agent-list", [status.agents, variables], () => status.agents.map((agent) => {
    const { name } = agent;
    const own = variables[name] ?? [];
    const set = own.filter((v) => v.set).map((v) => v.label);
    return el("div", { class: "item" },
      el("div", {},
        el("p", {}, el("strong", {}, name), " ", agent.isolation === "off" && badge("fail", "not isolated")),
        el("p", {}, "Agent ", roleBadge(agent.roles.agent), " Worker ", roleBadge(agent.roles.worker)),
        el("p", { class: "muted" }, set.length > 0 ? `Set: ${set.join(", ")}` : "No credentials are set."),
        troubleLines(agent)),
      el("div", { class: "buttons" },
        button("Set credentials", { id: `credentials:${name}`, "aria-label": `Set credentials of ${name}` }, () => setCredentials(name, own)),
        button("Sign out", { id: `sign-out:${name}`, "aria-label": `Sign out ${name}` }, () => withdraw("sign-out", name, `Signed out ${name}`)),
        name !== "default" &&
          button("Remove", { id: `remove:${name}`, class: "danger", "aria-label": `Remove ${name}` }, () => withdraw("remove", name, `Removed ${name}`))));
  }));
}

/** @param {"remove" | "sign-out"} action @param {string} agent @param {string} done */
async function withdraw(action, agent, done) {
  if (!await confirmed(action, agent, "agents-outcome")) return;
  fill("agents-outcome", notice("plain", `Stopping ${agent}…`));
  fill("agents-outcome", endedNotice(done, await call(`/api/agent/${action}`, { agent })));
  if (action === "remove") byId("agent-name").focus();
}

/** @param {string} agent @param {Variable[]} variables */
async function setCredentials(agent, variables) {
  const form = el("form", {},
    el("p", { class: "muted" }, "What you save is never shown again. A field left empty keeps its value."),
    variables.map((v) => el("label", {}, v.label, el("input", {
      name: v.key, type: v.secret ? "password" : "text", autocomplete: "off", spellcheck: "false", placeholder: v.set ? "Set" : "Not set",
    }))),
    el("div", { id: "credentials-outcome", role: "status" }),
    el("div", { class: "buttons" }, button("Cancel", {}, async () => dialog.close()), el("button", { class: "primary" }, "Save")));
  on(form, "submit", async () => {
    const { result: changed, error } = await call("/api/agent/settings", { agent, values: Object.fromEntries(new FormData(form)) });
    if (error && dialog.open) return fill("credentials-outcome", faultNotice(error));
    dialog.close();
    fill("agents-outcome", error ? faultNotice(error) : notice("ok", changed ? `Saved the credentials of ${agent}` : "Nothing was changed"));
  });
  await showDialog(`Credentials of ${agent}`, form);
}

on(byId("add-agent"), "submit", async () => {
  const agent = field("agent-name").value;
  const { error } = await call("/api/agent/add", { agent });
  fill("agents-outcome", error ? faultNotice(error) : notice("ok", `Added ${agent}`));
  if (!error) field("agent-name").value = "";
});

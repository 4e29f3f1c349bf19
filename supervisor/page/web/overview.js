// The Overview.

/** @param {Role | undefined} role */
function roleBadge(role) {
  /** @type {Record<string, Tone>} */
  const tones = { running: "ok", "needs-setup": "warn", restarting: "fail", blocked: "fail" };
  const state = role?.state ?? "stopped";
  return badge(tones[state] ?? "plain", state.replace("-", " "));
}

/** @param {string} time */
function clock(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

/** @param {State} state */
function drawOverview({ status, calls, logs }) {
  const { release, agents } = status;
  draw("release", release, () => facts([
    ["Version", release.version],
    ["Trust", release.signer ? sentence(release.signer) : badge("fail", "failed verification")],
    ["Last verified", release.verifiedAt ? new Date(release.verifiedAt).toLocaleString() : "Not yet"],
    ["Folder", el("span", { class: "path" }, release.path)],
  ]));

  draw("roles", agents, () => table(["Agent", "Role", "State", "Restarts", "Details"], agents.flatMap((agent) =>
    Object.entries(agent.roles).map(([name, role]) => [
      el("strong", {}, agent.name), sentence(name), roleBadge(role), plural(role.restarts, "restart"),
      role.reason ? troubleLines(role) : el("span", { class: "muted" }, [role.availability, role.pid && `pid ${role.pid}`].filter(Boolean).join(", ")),
    ]))));

  draw("calls", calls, () => !calls?.length ? empty("No Tool has been called yet. `rulith tool list` shows what there is.")
    : table(["Time", "Agent", "Tool", "Outcome", "Took", "Project"], [...calls].reverse().map((c) => [
      clock(c.time), c.agent, c.tool,
      [badge(c.outcome === "ok" ? "ok" : "warn", c.outcome), c.ranCommand && !c.isolated && [" ", badge("fail", "not isolated")]],
      `${Math.round(c.durationMs)} ms`, el("span", { class: "path" }, c.project),
    ])));

  const log = byId("log");
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  draw("log", logs, () => !logs?.length ? empty("The log is empty.")
    : logs.map((line) => el("div", {}, el("span", { class: "muted" }, `${clock(line.time)}  ${line.source}  `), line.text)));
  if (following) log.scrollTop = log.scrollHeight;
}

/** @param {Reply<Findings> | undefined} diagnosis */
function drawVerdict(diagnosis) {
  draw("verdict", [diagnosis, gone], () => {
    if (gone) return undefined;
    if (!diagnosis) return notice("plain", "Checking this computer…");
    if (diagnosis.error) return faultNotice(diagnosis.error);
    const open = diagnosis.result?.checks.filter((check) => check.status !== "ok") ?? [];
    const failed = open.filter((check) => check.status === "fail");
    const more = el("p", {}, el("a", { href: "#settings" }, "See the diagnosis, with the fix for each"));
    /** @param {Check[]} checks */
    const details = (checks) => list(checks.map((check) => prose(sentence(check.detail))));
    if (failed.length > 0) return notice("fail", `${plural(failed.length, "problem")} to mend`, details(failed), more);
    if (open.length > 0) return notice("warn", `Working, with ${plural(open.length, "warning")}`, details(open), more);
    return notice("ok", "Safe and working", el("p", {}, "The release is verified, credentials are protected, and model commands are isolated."));
  });
}

// Questions and forms, in the browser's own modal dialog.

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));

/** Resolves to the dialog's return value. @param {string} title @param {Content[]} content @returns {Promise<string>} */
function showDialog(title, ...content) {
  const opener = document.activeElement?.id;
  fill("dialog", el("h2", { id: "dialog-title" }, title), content);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    // A typed credential does not stay in the page.
    fill("dialog");
    if (opener) document.getElementById(opener)?.focus();
    resolve(dialog.returnValue);
  }, { once: true }));
}

/**
 * Asks what the command line asks, in its words.
 * @param {"isolation" | "remove" | "sign-out"} about @param {string} agent @param {string} outcome where a fault shows
 */
async function confirmed(about, agent, outcome) {
  /** @type {Reply<Question>} */
  const { result: question, error } = await call(`/api/question?${new URLSearchParams({ about, agent })}`);
  if (error || !question) {
    fill(outcome, error && faultNotice(error));
    return false;
  }
  return "yes" === await showDialog(question.text,
    el("p", {}, prose(question.explanation)),
    el("div", { class: "buttons" },
      button(question.yes, { class: "danger" }, async () => dialog.close("yes")),
      button(question.no, { class: "primary", autofocus: "" }, async () => dialog.close())));
}

/** Says what an action ended, and what it could not. @param {string} title @param {Reply<Ended>} reply */
function endedNotice(title, { result, error }) {
  /** @param {Stopped} p */
  const name = (p) => `${p.name} (pid ${p.pid})${p.reason ? `: ${p.reason}` : ""}`;
  const stopped = result?.stopped ?? [];
  const survivors = result?.survivors ?? [];
  if (error && stopped.length + survivors.length === 0) return faultNotice(error);
  return [
    notice(survivors.length > 0 || result?.warning ? "warn" : "ok", title,
      stopped.length > 0 && [el("p", {}, "Stopped:"), list(stopped.map(name))],
      survivors.length > 0 && [el("p", {}, "Could not be stopped:"), list(survivors.map(name)),
        el("p", {}, "Stop these by hand, or restart the computer.")],
      result?.warning && el("p", {}, prose(sentence(result.warning)))),
    error && survivors.length === 0 && faultNotice(error),
  ];
}

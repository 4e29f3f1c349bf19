// Building blocks. The scripts are joined into one, so they share their names.
// Strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} content
 */
function el(tag, attributes, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...nodes(content));
  return element;
}

/** @param {Content} content @returns {(Node | string)[]} */
function nodes(content) {
  if (Array.isArray(content)) return content.flatMap(nodes);
  return content ? [content] : [];
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id @param {Content[]} content */
function fill(id, ...content) {
  byId(id).replaceChildren(...nodes(content));
}

/** @type {Map<string, string>} */
const drawnFrom = new Map();

/**
 * Redraws a region only when its data has changed, and keeps the keyboard's place in it.
 * @param {string} id @param {unknown} data @param {() => Content} content
 */
function draw(id, data, content) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(id) === text) return;
  drawnFrom.set(id, text);
  const focused = byId(id).contains(document.activeElement) && document.activeElement?.id;
  fill(id, content());
  if (focused) document.getElementById(focused)?.focus();
}

/** Shows what stands in backticks as code. @param {string} text */
function prose(text) {
  return text.split("`").map((part, i) => (i % 2 ? el("code", {}, part) : part));
}

/** @param {string} text */
function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Tone} tone @param {string} text */
function badge(tone, text) {
  return el("span", { class: `badge ${tone}` }, text);
}

/** @param {Tone} tone @param {string} title @param {Content[]} content */
function notice(tone, title, ...content) {
  return el("div", { class: `notice ${tone}` }, el("p", {}, el("strong", {}, title)), content);
}

/** @param {Content[]} items */
function list(items) {
  return items.length > 0 && el("ul", {}, items.map((item) => el("li", {}, item)));
}

/** @param {Fault} fault */
function faultNotice(fault) {
  return notice("fail", sentence(fault.summary), list(fault.details ?? []), fault.hints?.map((hint) => el("p", {}, prose(sentence(hint)))));
}

/** @param {Trouble} trouble */
function troubleLines({ reason, fix }) {
  return [reason && el("p", {}, prose(sentence(reason))), fix && el("p", { class: "muted" }, prose(sentence(fix)))];
}

/** @param {string} text */
function empty(text) {
  return el("p", { class: "empty" }, prose(text));
}

/** @param {string[]} headings @param {Content[][]} rows */
function table(headings, rows) {
  return el("table", {},
    el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));
}

/** @param {[string, Content][]} pairs */
function facts(pairs) {
  return el("dl", {}, pairs.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/** @param {number} count @param {string} noun */
function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Runs one action at a time for a control. It is not disabled meanwhile, which would lose the focus.
 * @param {HTMLElement} control @param {string} type @param {() => Promise<void>} act
 */
function on(control, type, act) {
  control.addEventListener(type, async (event) => {
    event.preventDefault();
    if (control.getAttribute("aria-busy")) return;
    control.setAttribute("aria-busy", "true");
    try {
      await act();
    } finally {
      control.removeAttribute("aria-busy");
    }
  });
}

/** @param {string} text @param {Record<string, string>} attributes @param {() => Promise<void>} act */
function button(text, attributes, act) {
  const element = el("button", { type: "button", ...attributes }, text);
  on(element, "click", act);
  return element;
}

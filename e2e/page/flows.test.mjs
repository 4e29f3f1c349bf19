import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import { after, before, test } from "node:test";
import { attempt, cleanUp, faults, home, inspect, open, rulith } from "./computer.mjs";

let page, address, key;
const project = `${home}/src/app`;
const go = (name) => page.getByRole("link", { name, exact: true }).click();
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const sees = (region, text) => page.locator(region).getByText(text).first().waitFor();
const isolation = () => JSON.parse(rulith("isolation", "status", "--json")).isolation;

before(async () => {
  fs.mkdirSync(project, { recursive: true });
  rulith("install");
  address = rulith("open", "--print");
  key = new URL(address).searchParams.get("k");
});
after(cleanUp);

test("a ticket admits one tab, which holds no key and survives a reload", async () => {
  const invitation = rulith("open", "--ticket");
  page = await open(invitation);
  await sees("#release", "Sealed on this computer");
  await sees("#roles", "needs setup");
  await sees("#calls", "No Tool has been called yet");
  await sees("#verdict", /Working, with \d warning/);
  await page.reload();
  await sees("#log", "verified");
  assert.ok(await page.locator("#agent-name").isEnabled());
  const held = await page.evaluate(() => JSON.stringify([document.documentElement.outerHTML, location.href, sessionStorage, localStorage]));
  assert.ok(!held.includes(key));
  assert.deepEqual(await page.context().cookies(), []);
  assert.equal((await fetch(invitation)).status, 401);
  await inspect(page, "first");
});

test("the key, or a copied address, only reads", async () => {
  for (const url of [address, page.url()]) {
    const reader = await open(url, page.context());
    await reader.reload();
    await reader.getByText("This tab only reads").waitFor();
    assert.ok(await reader.locator("#agent-name").isDisabled());
    assert.ok(!(await reader.content()).includes(key));
    assert.equal(await reader.evaluate(async () => (await fetch(`/api/agent/add${location.search}`, { method: "POST", body: '{"agent":"x"}' })).status), 403);
    await reader.close();
  }
});

test("projects open and close, and their names stay text", async () => {
  await go("Projects");
  await sees("#project-list", "No project is open");
  await page.getByLabel("Folder").fill("~");
  await press("Open");
  await page.locator("#projects-outcome .fail").waitFor();
  await inspect(page, "refused");

  const hostile = `${home}/<img src=x onerror=alert(1)> "é"`;
  fs.mkdirSync(hostile);
  rulith("project", "open", hostile);
  await sees("#project-list", hostile);
  assert.equal(await page.locator("img").count(), 0);
  await page.getByLabel("Folder").fill("~/src/app");
  await page.keyboard.press("Enter");
  await sees("#project-list", project);
  await inspect(page, "projects");
  await press(`Revoke ${hostile} from default`);
  await sees("#projects-outcome", "Revoked");
  assert.ok(!rulith("project", "list").includes("img"));
});

test("Agents are added, given credentials, signed out and removed", async () => {
  await go("Agents");
  await page.getByLabel("Name").fill("Not Valid");
  await press("Add");
  await sees("#agents-outcome", "cannot be an Agent's name");
  await page.getByLabel("Name").fill("review");
  await press("Add");
  await sees("#agents-outcome", "Added review");

  await press("Set credentials of review");
  await page.getByLabel("Model key").fill("hunter2-hunter2");
  await inspect(page, "credentials");
  await press("Save");
  await sees("#agent-list", "Set: Model key");
  const get = ["config", "get", "agent.env.RULITH_MODEL_KEY", "--reveal", "--agent", "review"];
  assert.equal(rulith(...get), "hunter2-hunter2");
  await press("Set credentials of review");
  assert.equal(await page.getByLabel("Model key").inputValue(), "");
  await page.keyboard.press("Escape");
  const events = (await fetch(address.replace("/?", "/api/events?"))).body.getReader();
  const state = new TextDecoder().decode((await events.read()).value);
  await events.cancel();
  assert.ok(state.includes("review") && !state.includes("hunter2"));
  await inspect(page, "agents");

  await press("Sign out review");
  await page.locator("dialog .danger").click();
  await sees("#agents-outcome", "Signed out review");
  assert.ok(!attempt(...get).stdout.includes("hunter2"));
  await press("Remove review");
  await page.locator("dialog .danger").click();
  await sees("#agents-outcome", "Removed review");
  assert.ok(!rulith("agent", "list").includes("review"));
});

test("the overview follows roles and Tool calls without a reload", async () => {
  await go("Overview");
  rulith("config", "set", "agent.env.RULITH_MODEL_URL", "http://127.0.0.1:9/v1");
  rulith("config", "set", "agent.env.RULITH_MODEL", "local");
  process.kill(JSON.parse(rulith("status", "--json")).agents[0].roles.worker.pid, "SIGKILL");
  await page.locator("#roles tr", { hasText: "Worker" }).getByText("1 restart").waitFor();
  rulith("tool", "call", "list_files", "{}");
  rulith("tool", "call", "run_command", '{"command":"true"}');
  await sees("#calls", "run_command");
  assert.equal(await page.locator("#calls").getByText("not isolated").count(), 0);
  await page.waitForFunction(() => document.querySelectorAll("#roles .ok").length === 2 && !document.querySelector("#verdict").textContent.includes("default/"));
  await inspect(page, "overview");
});

test("the diagnosis names an unprotected folder, and mends it", async () => {
  await go("Settings");
  await sees("#diagnosis dl", /^isolated/);
  fs.linkSync(`${home}/.rulith/local.json`, `${home}/copy`);
  fs.chmodSync(`${home}/.rulith/logs`, 0o755);
  await press("Check again");
  await sees("#diagnosis dl", "It has another name");
  await inspect(page, "unprotected");
  fs.rmSync(`${home}/copy`);
  fs.chmodSync(`${home}/.rulith/run`, 0o755);
  await press("Mend what is safe");
  await sees("#diagnosis-outcome", "0755 is now 0700");
  await page.locator("#diagnosis .fail").first().waitFor({ state: "detached" });
});

test("the switch asks first, by keyboard, and says what it stopped", async () => {
  const toggle = page.getByRole("switch", { name: "Run without isolation (not recommended)" });
  assert.equal(await toggle.getAttribute("aria-checked"), "false");
  await toggle.press("Space");
  await sees("dialog", "Run model commands without isolation?");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Keep isolation");
  await inspect(page, "question");
  await page.keyboard.press("Enter");
  await page.locator("dialog").waitFor({ state: "hidden" });
  assert.equal(isolation(), "on");

  await page.keyboard.press("Space");
  await press("Run without isolation");
  await sees("#switches", /restarts now/);
  await page.locator("#diagnosis dd", { hasText: "default" }).waitFor();
  assert.equal(isolation(), "off");
  // The Worker turns a call away while it restarts.
  for (let tries = 0; tries < 20 && attempt("tool", "call", "run_command", '{"command":"true"}').status !== 0; tries++);
  await page.locator("#calls").getByText("not isolated").first().waitFor({ state: "attached" });

  rulith("exec", "--project", project, "--", "sh", "-c", "setsid env -i sleep 600 >/dev/null 2>&1 & sleep 0.2");
  await page.locator("[role=switch][aria-checked=true]").click();
  await sees("#switches li", /^sleep \(pid \d+\)/);
  assert.equal(isolation(), "on");
  await inspect(page, "settings");
});

test("what could not be stopped is named, with advice", async () => {
  // Only a process of another account survives, so this reply is the test's own.
  const result = { notice: "Isolation is on.", stopped: [], survivors: [{ pid: 7, name: "sudo", reason: "this account may not end it" }] };
  await page.route("**/api/isolation/on", (route) => route.fulfill({ status: 422, json: { result, error: { summary: "one is left" } } }), { times: 1 });
  rulith("isolation", "off", "--yes");
  await page.locator("[role=switch][aria-checked=true]").click();
  await sees("#switches", "sudo (pid 7): this account may not end it");
  await sees("#switches", "Stop these by hand, or restart");
  rulith("isolation", "on");
});

test("a page on another port can neither act nor read, even with the key", async (t) => {
  const seen = [];
  const other = http.createServer((request, response) => {
    seen.push(JSON.stringify(request.headers));
    response.end("<!doctype html><title>other</title><body>");
  }).listen(0, "127.0.0.1");
  t.after(() => other.close().closeAllConnections());
  await new Promise((listening) => other.once("listening", listening));
  const otherAddress = `http://127.0.0.1:${other.address().port}/`;
  const session = await page.evaluate(() => sessionStorage.getItem("session"));

  // The very tab that has the session goes there.
  const own = page.url();
  await page.evaluate((url) => { location.href = url; }, otherAddress);
  await page.waitForURL(otherAddress);
  const reached = await page.evaluate(async ([origin, key, session]) => {
    const works = (attempt) => attempt.then(() => true, () => false);
    const add = { method: "POST", body: '{"agent":"intruder"}' };
    await works(fetch(`${origin}/api/agent/add?k=${key}`, { ...add, mode: "no-cors" }));
    return {
      control: await works(fetch("/")),
      storage: sessionStorage.length > 0,
      read: await works(fetch(`${origin}/status?k=${key}`)),
      act: await works(fetch(`${origin}/api/agent/add`, { ...add, headers: { "X-Rulith-Session": session } })),
    };
  }, [new URL(address).origin, key, session]);
  assert.deepEqual(reached, { control: true, storage: false, read: false, act: false });
  assert.ok(!rulith("agent", "list").includes("intruder"));
  assert.ok(!/cookie|\?[kv]=/i.test(seen.join()), seen.join());
  await page.goto(own);
  await page.locator("[role=switch]:enabled").waitFor();
});

test("a plain notice when the supervisor has gone", async () => {
  rulith("service", "stop");
  await sees("#notices", "The supervisor has stopped");
  assert.ok(await page.getByRole("switch").isDisabled());
  await inspect(page, "gone");
  assert.deepEqual(faults, []);
});

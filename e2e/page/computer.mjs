// A temporary home with the built-in release running in it, and a browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const home = fs.mkdtempSync("/var/tmp/home-");
const env = { HOME: home, RULITH_SYSTEM: `${home}/system`, PATH: `${home}/.local/bin:${process.env.PATH}` };

export function attempt(...args) {
  return spawnSync(process.env.PAGE_PROGRAM, args, { env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
}

export function rulith(...args) {
  const { status, stdout, stderr } = attempt(...args);
  assert.equal(status, 0, `rulith ${args.join(" ")}: ${stdout}${stderr}`);
  return stdout.trim();
}

export const browser = await chromium.launch({
  executablePath: process.env.PAGE_BROWSER,
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
});

/** What the page threw, and what its content security policy had to stop. */
export const faults = [];

export async function open(address, context) {
  context ??= await browser.newContext({ viewport: { width: 1100, height: 900 }, locale: "en-GB" });
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.response = await page.goto(address);
  return page;
}

/** Holds what is on show against axe, light and dark, wide and narrow. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [["dark", 360], ["light", 360], ["dark", 1100], ["light", 1100]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const { violations } = await page.evaluate(() => axe.run({ preload: false }));
    const serious = violations.filter((v) => ["serious", "critical"].includes(v.impact));
    assert.deepEqual(serious.map((v) => `${v.id}: ${v.nodes[0].html}`), [], `${name}, ${colorScheme}, ${width}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} overflows at ${width}`);
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${colorScheme}-${width}.png`, fullPage: true, caret: "initial" });
    }
  }
}

export async function cleanUp() {
  await browser.close();
  rulith("uninstall", "--purge", "--yes");
  fs.rmSync(home, { recursive: true });
}

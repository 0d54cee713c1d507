// Times report.html and the app at the given URL in Chromium, up to the frame in which the result is painted.
import { pathToFileURL } from "node:url";

import { becomeHost, connect, launch } from "../../tests/outside/harness.mjs";

/** @type {(name: string, milliseconds: number) => void} */
const row = (name, milliseconds) => console.log(`| ${name} | ${(milliseconds / 1000).toFixed(3)} | | |`);

/** Runs in the page: the median time from a click until `watched` has changed and been painted. @param {string[]} selectors */
async function clicks([clicked, watched]) {
  const times = [];
  for (let number = 0; number < 9; number++) {
    const targets = document.querySelectorAll(clicked);
    const changed = new Promise((resolve) => new MutationObserver(resolve).observe(/** @type {Element} */ (document.querySelector(watched)), { childList: true }));
    const start = performance.now();
    /** @type {HTMLElement} */ (targets[(number * 53) % targets.length]).click();
    await changed;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[4];
}

/** @type {(name: string, start: number, frame: () => any) => Promise<void>} */
async function measure(name, start, frame) {
  await frame().waitForSelector(".task");
  await frame().evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  row(`${name}: shown`, performance.now() - start);
  row(`${name}: click on a question`, await frame().evaluate(clicks, [".mark", ".detail"]));
  row(`${name}: click on a filter`, await frame().evaluate(clicks, ["[data-tool]", ".marks"]));
}

const browser = await launch();
const page = await browser.newPage();
let start = performance.now();
await page.goto(pathToFileURL("report.html").href);
await measure("The page", start, () => page);

const client = await connect(process.argv[2]);
await becomeHost(page, client);
start = performance.now();
const result = await client.callTool({ name: "show_run", arguments: {} });
const { contents } = await client.readResource({ uri: "ui://resume-eval/report.html" });
// As one string, since Playwright passes large objects slowly.
await page.evaluate((/** @type {string} */ both) => /** @type {any} */ (window).mount(...JSON.parse(both)), JSON.stringify([contents[0].text, result]));
await page.frameLocator("iframe").locator(".task").first().waitFor();
await measure("The app", start, () => page.frames()[1]);
await browser.close();

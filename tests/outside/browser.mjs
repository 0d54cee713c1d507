// Uses report.html and the app at the given URL as a person would. A failure names the layer that broke.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { becomeHost, connect, launch } from "./harness.mjs";

const TASK = "submitted-reporting-claim";

async function layer(name, check) {
  try {
    return await check();
  } catch (error) {
    throw new Error(`the ${name} layer broke: ${error.message}`, { cause: error });
  }
}

const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  page.setDefaultTimeout(15_000);
  const mishaps = [];
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
  page.on("request", (request) => !request.url().startsWith("file:") && mishaps.push(request.url()));

  await layer("page", async () => {
    await page.goto(pathToFileURL("report.html").href);
    await page.click('[data-topic="snapshots"]');
    await page.getByText("3 of 10 questions").waitFor();
    await page.click(`.mark[data-task="${TASK}"]`);
    await page.locator(".detail").getByText("read the current document").waitFor();
    await page.locator(".detail summary", { hasText: "list_applications" }).click();
    await page.locator("pre", { hasText: "Cedar Analytics" }).waitFor();
    assert.match(await page.textContent(".detail"), /<img src=x/);
    assert.equal(await page.locator("img").count(), 0);
  });

  const { client, tool, result } = await layer("server", async () => {
    const client = await connect(process.argv[2]);
    const tool = (await client.listTools()).tools.find((it) => it._meta?.ui?.resourceUri);
    return { client, tool, result: await client.callTool({ name: tool.name, arguments: { run: "before" } }) };
  });

  const html = await layer("resource", async () => {
    const [content] = (await client.readResource({ uri: tool._meta.ui.resourceUri })).contents;
    assert.equal(content.mimeType, "text/html;profile=mcp-app");
    assert.deepEqual(Object.values(content._meta.ui.csp).flat(), []);
    return content.text;
  });

  const view = page.frameLocator("iframe");
  await layer("handshake", async () => {
    await becomeHost(page, client);
    await page.evaluate(([html, result]) => window.mount(html, result), [html, result]);
    await view.getByText("10 of 10 questions").waitFor();
    await page.waitForFunction(() => document.querySelector("iframe").offsetHeight > 300);
    const background = () => view.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
    assert.equal(await background(), "rgb(22, 24, 29)");
    await page.evaluate(() => window.bridge.setHostContext({ theme: "light" }));
    await view.locator('html[style*="light"]').waitFor();
    assert.equal(await background(), "rgb(255, 255, 255)");
  });

  await layer("push", async () => {
    const pushed = async (scope) => (await page.waitForFunction((scope) => window.pushes.at(-1)?.includes(`is ${scope}.`) && window.pushes.at(-1), JSON.stringify(scope))).jsonValue();
    await pushed({ run: "before" });
    await view.locator(`.mark[data-task="${TASK}"]`).click();
    const text = await pushed({ run: "before", task: TASK });
    assert.match(text, /canary-[0-9a-f]{12}/);
    await view.locator(".detail").getByText("<img src=x").first().waitFor();
    assert.equal(await view.locator("img").count(), 0);

    const data = JSON.parse((await client.callTool({ name: "get_run_data", arguments: JSON.parse(text.match(/\{.*\}/)[0]) })).content[0].text);
    const log = readFileSync("before/run.jsonl", "utf8").trim().split("\n").map((line) => JSON.parse(line));
    const position = log.filter((it) => it.event === "task").findIndex((it) => it.id === TASK);
    const replies = log.filter((it) => it.event === "reply" && it.at[0] === position).map((it) => it.reply);
    const calls = Object.values(data.summary.tools).reduce((sum, use) => sum + use.calls, 0);
    assert.deepEqual(
      [data.summary.turns, data.summary.usage.input, calls, data.summary.passed, data.attempts[0].given],
      [replies.length, replies.reduce((sum, it) => sum + it.usage.input, 0), replies.flatMap((it) => it.calls).length, 0, replies.at(-1).text.match(/<response>(.*)<\/response>/)[1]],
    );

    await view.locator(".marks").press("ArrowRight");
    await pushed({ run: "before", task: "employer-changed-since" });
    await view.locator(".marks").press("Escape");
    await pushed({ run: "before" });
    await view.locator('[data-tool="read_resume"]').press("Enter");
    await pushed({ run: "before", tool: "read_resume" });
    await view.getByLabel("Run", { exact: true }).selectOption("after");
    await pushed({ run: "after" });
    assert.deepEqual(mishaps, []);
  });
  console.log("every layer holds");
} finally {
  await browser.close();
}

// Chromium, an official MCP client, and the host of host.mjs joined to it. Shared by the test and the benchmark.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const modules = process.env.RESUME_EVAL_NODE_MODULES;
const require = createRequire(join(modules, "here.js"));

export function launch() {
  const executablePath = process.env.RESUME_EVAL_CHROMIUM ?? process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  return require("playwright-core").chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"] });
}

export async function connect(url) {
  const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
  const client = new Client({ name: "test-host", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${process.env.RESUME_EVAL_APP_TOKEN}` } } }));
  return client;
}

export async function becomeHost(page, client) {
  const entry = fileURLToPath(new URL("host.mjs", import.meta.url));
  const bundle = require("esbuild").buildSync({ entryPoints: [entry], bundle: true, write: false, nodePaths: [modules] });
  await page.goto("about:blank");
  await page.exposeFunction("callTool", (params) => client.callTool(params));
  await page.addScriptTag({ content: bundle.outputFiles[0].text });
}

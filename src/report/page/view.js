// Draws a run. All text goes in as text nodes, so nothing from a model or a server can become markup.

/**
 * @typedef {{id: string, topic: ?string, prompt: string, expected: ?string, status: string, passed: number,
 *   samples: number, given: ?string, why: ?string, tools: string[]}} Task
 * @typedef {{calls: number, errors: number, blocked: number, faults: Record<string, {calls: number}>, median_ms: number,
 *   p95_ms: number, median_bytes: number}} ToolUse
 * @typedef {{score: ?number, interval: ?[number, number], turn_counts: Record<string, number>,
 *   topics: Record<string, {passed: number, samples: number}>, tools: Record<string, ToolUse>}} Summary
 * @typedef {{name: string, subject: string, noun: string, headline: string[], summary: Summary, tasks: Task[],
 *   runs?: string[]}} Overview
 * @typedef {{tool: string, arguments: string, status: string, bytes?: number, micros?: number, result?: string,
 *   remarks?: string[]}} Call
 * @typedef {{trial: number, status: string, given: ?string, reasons: string[], feedback: ?string, turns: number,
 *   usage: {input: number, output: number}, millis: number, changes?: string[], judge?: string[],
 *   transcript?: {text: string, calls: Call[]}[]}} Attempt
 * @typedef {{prompt: string, derivation: {step: string, result: string}[], attempts: Attempt[]}} Detail
 * @typedef {{run: string, task?: string, topic?: string, tool?: string, status?: string, search?: string}} Scope
 * @typedef {{detail: (task: Task, position: number) => Promise<Detail>, scopeChanged?: (scope: Scope) => void,
 *   switchRun?: (name: string) => void}} Source
 * @typedef {Node | string | null | undefined | false} Child
 */

const ROWS_AT_A_TIME = 100;
// The browser skips a group that is scrolled out of sight, which keeps thousands of marks quick.
const MARKS_IN_A_GROUP = 500;

/** @type {(tag: string, attributes: Record<string, string | ((event: Event) => void)>, ...children: Child[]) => HTMLElement} */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
const panel = (title, ...children) => element("section", { class: "panel" }, element("h2", {}, title), ...children);

/** @type {(...parts: [string, number, number][]) => HTMLElement} Each part is a class, a start and an end, from 0 to 1. */
const track = (...parts) =>
  element("span", { class: "track" }, ...parts.map(([kind, from, to]) => element("i", { class: kind, style: `left:${100 * from}%;width:${100 * (to - from)}%` })));

/** @type {(status: string, text?: string) => HTMLElement} */
const badge = (status, text = status) => element("span", { class: `status ${status}` }, text);

/** @type {(title: string, lines: string[] | undefined, tag?: string) => Child} */
const lineList = (title, lines, tag = "ul") =>
  !!lines?.length && element("div", {}, element("h3", {}, title), element(tag, {}, ...lines.map((line) => element("li", {}, line))));

/** @type {(overview: Overview) => HTMLElement} */
function scorePanel({ summary: { score, interval, turn_counts }, headline }) {
  const most = Math.max(...Object.values(turn_counts));
  const column = (/** @type {[string, number]} */ [turns, count]) =>
    element("div", { title: `${count} took ${turns} turns` }, element("i", { style: `height:${2 + (44 * count) / most}px` }), turns);
  return panel(
    "Score",
    element("div", { class: "score" }, score === null ? "–" : `${Number((100 * score).toFixed(1))}%`),
    score !== null && interval && track(["interval", ...interval], ["", Math.min(score, 0.99), Math.min(score, 0.99) + 0.01]),
    ...headline.map((line) => element("p", { class: "muted" }, line)),
    element("h3", {}, "Attempts by turns taken"),
    element("div", { class: "turns" }, ...Object.entries(turn_counts).map(column)),
  );
}

/** @type {(call: Call) => HTMLElement} */
function callView(call) {
  const size = call.bytes === undefined ? "" : ` ${call.bytes} bytes, ${((call.micros ?? 0) / 1000).toFixed(1)} ms`;
  const title = element("summary", {}, `${call.tool} `, badge(call.status), element("span", { class: "muted" }, size));
  for (const remark of call.remarks ?? []) title.append(element("div", { class: "muted" }, remark));
  const view = element("details", {}, title);
  view.addEventListener("toggle", () => view.append(element("pre", {}, call.arguments), element("pre", {}, call.result)), { once: true });
  return view;
}

/** @type {(attempt: Attempt, open: boolean) => HTMLElement} */
function attemptView(attempt, open) {
  const cost = ` ${attempt.turns} turns, ${attempt.usage.input + attempt.usage.output} tokens, ${(attempt.millis / 1000).toFixed(1)} s`;
  const turns = (attempt.transcript ?? []).map((turn) => element("li", {}, turn.text && element("p", { class: "said" }, turn.text), ...turn.calls.map(callView)));
  return element(
    "details",
    open ? { class: "attempt", open: "" } : { class: "attempt" },
    element("summary", {}, `Trial ${attempt.trial}: `, badge(attempt.status), element("span", { class: "muted" }, cost)),
    attempt.given !== null && element("p", {}, "Given: ", element("b", {}, attempt.given)),
    lineList("Why", attempt.reasons),
    attempt.changes && lineList("Changes to the account", attempt.changes.length ? attempt.changes : ["none"]),
    lineList("Judge", attempt.judge),
    element("h3", {}, "Transcript"),
    element("ol", {}, ...turns),
    lineList("The model's feedback", attempt.feedback ? [attempt.feedback] : []),
  );
}

/** @type {(task: Task, detail: Detail) => Child[]} */
function detailView(task, detail) {
  const telling = Math.max(0, detail.attempts.findIndex((attempt) => attempt.status === task.status));
  return [
    element("h2", {}, `${task.id} `, badge(task.status)),
    element("p", { class: "said" }, detail.prompt),
    task.expected !== null && element("p", {}, "Expected: ", element("b", {}, task.expected)),
    lineList("Derivation", detail.derivation.map((hop) => `${hop.step} → ${hop.result}`), "ol"),
    ...detail.attempts.map((attempt, position) => attemptView(attempt, position === telling)),
  ];
}

/** @type {(task: Task, scope: Scope) => boolean} The selected task does not narrow the list. */
const inScope = (task, { topic, tool, status, search }) =>
  (!topic || task.topic === topic) &&
  (!tool || task.tools.includes(tool)) &&
  (!status || task.status === status) &&
  (!search || `${task.id} ${task.prompt}`.toLowerCase().includes(search.toLowerCase()));

// oxlint-disable-next-line no-unused-vars -- the script after this one starts it
class View {
  /** @param {Overview} overview @param {Source} source */
  constructor(overview, source) {
    this.overview = overview;
    this.source = source;
    /** @type {Scope} */
    this.scope = { run: overview.name };
    /** @type {Task[]} */
    this.shown = [];
    this.count = element("span", { class: "muted", role: "status" });
    this.marks = element("div", { class: "marks", role: "listbox", tabindex: "0", "aria-label": `Each ${overview.noun}; arrow keys move`, keydown: (event) => this.step(/** @type {KeyboardEvent} */ (event)) });
    this.list = element("section", { class: "panel tasks" });
    this.detail = element("section", { class: "panel detail", "aria-live": "polite" });
    const value = (/** @type {Event} */ event) => /** @type {HTMLInputElement} */ (event.target).value;
    const statuses = [...new Set(overview.tasks.map((task) => task.status))].sort();
    this.status = /** @type {HTMLSelectElement} */ (
      element("select", { class: "control", "aria-label": "Status", change: (event) => this.filter({ status: value(event) }) }, new Option("any status", ""), ...statuses.map((status) => new Option(status)))
    );
    this.search = /** @type {HTMLInputElement} */ (
      element("input", { class: "control", type: "search", placeholder: "Search", "aria-label": "Search", input: (event) => this.filter({ search: value(event) }) })
    );
    const runs = (overview.runs ?? []).map((name) => new Option(name, name, false, name === overview.name));
    this.root = /** @type {HTMLElement} */ (document.getElementById("report"));
    this.root.onclick = (event) => this.click(event);
    this.root.onkeydown = (event) => void (event.key === "Escape" && this.clear());
    this.root.replaceChildren(
      element(
        "header",
        {},
        element("div", {}, element("h1", {}, overview.name), element("p", { class: "muted" }, overview.subject)),
        runs.length > 1 && element("select", { class: "control", "aria-label": "Run", change: (event) => source.switchRun?.(value(event)) }, ...runs),
      ),
      element("div", { class: "columns" }, scorePanel(overview), ...this.charts()),
      element("div", { class: "filters" }, this.status, this.search, element("button", { class: "control", click: () => this.clear() }, "Clear"), this.count),
      this.marks,
      element("div", { class: "columns split" }, this.list, this.detail),
    );
    this.filter({});
  }

  /** @returns {Child[]} */
  charts() {
    const { topics, tools } = this.overview.summary;
    const most = Math.max(...Object.values(tools).map((use) => use.calls));
    const topicBars = Object.entries(topics).map(([topic, { passed, samples }]) =>
      element("button", { class: "bar", "data-topic": topic }, element("span", {}, topic), track(["good", 0, passed / (samples || 1)]), element("span", {}, `${passed} of ${samples}`)),
    );
    const toolBars = Object.entries(tools)
      .sort(([, a], [, b]) => b.calls - a.calls)
      .map(([tool, use]) =>
        element(
          "button",
          { class: "bar", "data-tool": tool, title: tool },
          element("span", {}, tool),
          track(["", 0, use.calls / most], ["bad", 0, (use.errors + use.blocked) / most]),
          element("span", {}, `${use.calls} calls`),
          element("small", {}, `${use.errors} errors, ${use.blocked} blocked, median ${use.median_ms.toFixed(1)} ms and ${use.median_bytes} bytes`),
          ...Object.entries(use.faults).map(([kind, { calls }]) => element("small", {}, badge("error", `${kind} × ${calls}`))),
        ),
      );
    return [
      topicBars.length > 0 && panel("Passed, by topic", element("div", { class: "scroll" }, ...topicBars)),
      toolBars.length > 0 && panel("Tools", element("div", { class: "scroll" }, ...toolBars)),
    ];
  }

  /** A second click on anything undoes the first. @param {Event} event */
  click(event) {
    const target = /** @type {HTMLElement} */ (event.target).closest("[data-task], [data-topic], [data-tool]");
    const { task, topic, tool } = /** @type {?HTMLElement} */ (target)?.dataset ?? {};
    if (task !== undefined) this.select(task === this.scope.task ? undefined : task);
    else if (topic !== undefined) this.filter({ topic: topic === this.scope.topic ? "" : topic });
    else if (tool !== undefined) this.filter({ tool: tool === this.scope.tool ? "" : tool });
  }

  /** @param {KeyboardEvent} event */
  step(event) {
    const at = this.shown.findIndex((task) => task.id === this.scope.task);
    const next = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: at - 1, ArrowUp: at - 1, Home: 0, End: this.shown.length - 1 }[event.key];
    if (next === undefined || !this.shown[next]) return;
    event.preventDefault();
    this.select(this.shown[next].id);
    this.marks.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.status.value = this.search.value = "";
    this.scope = { run: this.scope.run };
    this.filter({});
  }

  /** @param {Partial<Scope>} change */
  filter(change) {
    this.scope = /** @type {Scope} */ (Object.fromEntries(Object.entries({ ...this.scope, ...change }).filter(([, value]) => value)));
    this.shown = this.overview.tasks.filter((task) => inScope(task, this.scope));
    this.count.textContent = `${this.shown.length} of ${this.overview.tasks.length} ${this.overview.noun}s`;
    for (const bar of /** @type {NodeListOf<HTMLElement>} */ (this.root.querySelectorAll("button.bar"))) {
      bar.setAttribute("aria-pressed", String(bar.dataset.topic ? bar.dataset.topic === this.scope.topic : bar.dataset.tool === this.scope.tool));
    }
    this.marks.replaceChildren();
    for (let start = 0; start < this.shown.length; start += MARKS_IN_A_GROUP) {
      const group = this.shown.slice(start, start + MARKS_IN_A_GROUP);
      this.marks.append(element("div", {}, ...group.map(({ id, status }) => element("i", { class: `mark ${status}`, role: "option", "data-task": id, title: `${id}: ${status}` }))));
    }
    this.list.replaceChildren();
    this.addRows(0);
    this.select(this.shown.find((task) => task.id === this.scope.task)?.id);
  }

  /** @param {number} start */
  addRows(start) {
    for (const task of this.shown.slice(start, start + ROWS_AT_A_TIME)) {
      const answers = task.expected === null ? task.prompt : `expected ${task.expected}, given ${task.given ?? "nothing"}`;
      const heading = element("span", {}, badge(task.status, task.samples > 1 ? `${task.passed}/${task.samples}` : task.status), " ", element("b", {}, task.id));
      this.list.append(element("button", { class: "task", "data-task": task.id }, heading, element("span", {}, answers), task.why && element("span", { class: "muted" }, task.why)));
    }
    if (start + ROWS_AT_A_TIME >= this.shown.length) return;
    const more = element("button", { class: "control" }, "Show more");
    more.onclick = () => {
      more.remove();
      this.addRows(start + ROWS_AT_A_TIME);
      /** @type {HTMLElement} */ (this.list.children[start + ROWS_AT_A_TIME]).focus();
    };
    this.list.append(more);
  }

  /** @param {string | undefined} id */
  async select(id) {
    const { tasks, noun } = this.overview;
    for (const [list, state] of /** @type {const} */ ([[this.marks, "aria-selected"], [this.list, "aria-pressed"]])) {
      list.querySelector(`[${state}="true"]`)?.removeAttribute(state);
      if (id !== undefined) list.querySelector(`[data-task="${CSS.escape(id)}"]`)?.setAttribute(state, "true");
    }
    if (id === undefined) delete this.scope.task;
    else this.scope.task = id;
    this.source.scopeChanged?.({ ...this.scope });
    const position = tasks.findIndex((task) => task.id === id);
    if (position < 0) return this.detail.replaceChildren(element("p", { class: "muted" }, `Select a ${noun} to see its transcript.`));
    const parts = await this.source.detail(tasks[position], position).then(
      (detail) => detailView(tasks[position], detail),
      (error) => [element("p", {}, `The transcript could not be loaded: ${error.message}`)],
    );
    // A later selection may have overtaken this one.
    if (this.scope.task === id) this.detail.replaceChildren(element("div", {}, ...parts));
  }
}

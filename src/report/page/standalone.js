// Starts the view on data inside the page. Only the selected task's lines are ever parsed.
{
  /** @type {Record<string, string[]>} */
  const blocks = {};
  /** @type {(id: string, position: number) => any} */
  const line = (id, position) => JSON.parse((blocks[id] ??= (document.getElementById(id)?.textContent ?? "").split("\n"))[position]);

  /** @type {Overview} */
  const overview = line("overview", 0);
  document.title = `${overview.name}: resume-eval`;
  new View(overview, {
    async detail(_, position) {
      /** @type {Detail} */
      const detail = line("details", position);
      for (const call of detail.attempts.flatMap((attempt) => attempt.transcript ?? []).flatMap((turn) => turn.calls)) {
        if (call.result !== undefined) call.result = line("results", Number(call.result));
      }
      return detail;
    },
  });
}

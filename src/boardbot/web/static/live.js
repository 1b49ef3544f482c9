// Follows the ticket. It never swaps a form, so that nobody approves what they have not seen.
(() => {
  "use strict";
  const PAUSE_MS = 2000;
  const MAX_ENTRIES = 2000;
  const seen = { ...document.getElementById("ticket").dataset };
  const log = document.getElementById("transcript");
  const reveal = (id) => (document.getElementById(id).hidden = false);

  function append(html) {
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    log.insertAdjacentHTML("beforeend", html);
    while (log.children.length > MAX_ENTRIES) log.firstElementChild.remove();
    if (wasAtEnd) log.scrollTop = log.scrollHeight;
  }

  function replace(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    for (const fresh of [...template.content.children]) {
      const old = document.getElementById(fresh.id);
      if (!old || old.textContent === fresh.textContent) continue;
      const controls = (part) => [...part.querySelectorAll("a, button, summary")];
      const focused = controls(old).indexOf(document.activeElement);
      const folds = fresh.querySelectorAll("details");
      old.querySelectorAll("details").forEach((fold, index) => folds[index]?.toggleAttribute("open", fold.open));
      old.replaceWith(fresh);
      controls(fresh)[focused]?.focus({ preventScroll: true });
    }
  }

  async function look() {
    const { after, run, version } = seen;
    const reply = await fetch(`${seen.url}/live?${new URLSearchParams({ after, run, version })}`);
    if (reply.status === 401 || reply.status === 404) return reveal("signed-out");
    if (!reply.ok) return;
    document.getElementById("signed-out").hidden = true;
    const { lines, parts, asks, ...position } = await reply.json();
    Object.assign(seen, position);
    if (lines && log) append(lines);
    if (parts) replace(parts);
    if (asks === seen.asks) return;
    if (seen.asks) reveal("moved-on");
    else location.replace(seen.url);
  }

  async function follow() {
    if (!document.hidden) await look().catch(() => {}); // the service may be restarting
    setTimeout(follow, PAUSE_MS);
  }

  if (log) log.scrollTop = log.scrollHeight;
  setTimeout(follow, PAUSE_MS / 4);
})();

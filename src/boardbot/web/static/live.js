// Keeps a signed-in page up to date, says when it cannot, and clears what may not be shown any more.
(() => {
  "use strict";
  const HIDDEN_PAUSE_MS = 60_000;
  const PATIENCE_MS = 15_000;
  const MAX_ENTRIES = 2000;
  const UNREACHABLE = "boardbot cannot be reached";
  const main = document.getElementById("main");
  const connection = document.getElementById("connection");
  const { live, session, expires } = connection.dataset;
  const parse = async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html");
  const here = () => location.pathname + location.search;
  let title = document.title;
  let updatedAt = new Date();
  let isCleared = false;

  // Loading an address would interrupt someone who is sending a form or following a link.
  // With a `beforeunload` listener, Chromium can hang when told to close a page that is reloading.
  let isLeaving = false;
  window.navigation?.addEventListener("navigate", ({ destination }) => (isLeaving ||= !destination.sameDocument));

  // Most pages fetch themselves again, and the service answers 204 while nothing has changed.
  function wholePage() {
    let version = "";
    return {
      pause: 5000,
      request: () => [here(), { "X-Version": version }],
      async take(reply) {
        if (reply.status === 204) return;
        if (reply.redirected) return startAgain();
        const page = await parse(reply);
        if (isCleared) return;
        version = reply.headers.get("X-Version") ?? "";
        title = page.title;
        patch(main, page.getElementById("main"));
      },
    };
  }

  // A ticket's checkpoint is never swapped, so that nobody approves what they have not seen.
  function ticketPage({ dataset }) {
    const seen = { ...dataset };
    const log = document.getElementById("transcript");
    if (log) log.scrollTop = log.scrollHeight;
    let mayReload = !seen.asks;
    addEventListener("input", () => (mayReload = false)); // it would interrupt the typing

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
        if (old && old.textContent !== fresh.textContent) patch(old, fresh);
      }
    }

    return {
      pause: 2000,
      request: () => [`${seen.url}/live?${new URLSearchParams({ after: seen.after, run: seen.run, version: seen.version })}`],
      async take(reply) {
        if (!reply.ok) return startAgain();
        const { lines, parts, asks, change, access, ...position } = await reply.json();
        if (isCleared || access !== seen.access) return startAgain();
        Object.assign(seen, position);
        if (lines && log) append(lines);
        if (parts) replace(parts);
        // A checkpoint stays open when the base is merged in, but its diff is then another commit's.
        if (asks === seen.asks && (!change || change === seen.change)) return;
        if (mayReload && !isLeaving) location.replace(seen.url);
        else document.getElementById("moved-on").hidden = false;
      },
    };
  }

  function report(fault) {
    const time = `${updatedAt.toISOString().slice(0, 16).replace("T", " ")} UTC`;
    const text = fault && !isCleared ? `${fault}. This page is as it was at ${time}, and will catch up by itself.` : "";
    if (connection.textContent !== text) connection.textContent = text;
    document.title = text ? `Not updated · ${title}` : title;
    if (!fault) updatedAt = new Date();
  }

  function clear() {
    isCleared = true;
    title = "boardbot";
    const link = Object.assign(document.createElement("a"), { href: here(), textContent: "Open it again" });
    main.replaceChildren("This page was cleared, as your sign-in or access has changed. ", link);
    document.getElementById("sign-out")?.remove();
    report("");
  }

  // The service then shows what this browser may see here: the sign-in page, say.
  function startAgain() {
    clear();
    if (!isLeaving) location.replace(here());
  }

  const ticket = document.getElementById("ticket");
  const page = ticket ? ticketPage(ticket) : wholePage();

  async function look() {
    const [url, more] = page.request();
    const headers = { "X-Refresh": document.hidden ? "hidden" : "visible", ...more };
    const reply = await fetch(url, { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    const answeredFor = reply.headers.get("X-Session");
    if (!answeredFor) return report(UNREACHABLE); // by a proxy, or a fault
    if (isCleared || answeredFor !== session) return startAgain();
    if (reply.status >= 500) return report((await parse(reply)).querySelector("h1").textContent);
    await page.take(reply);
    report("");
  }

  let timer;
  let isLooking = false;
  async function follow() {
    if (isLooking) return;
    clearTimeout(timer);
    if (document.hidden && live !== "always") return;
    isLooking = true;
    await look().catch(() => report(UNREACHABLE));
    isLooking = false;
    if (connection.textContent && Date.now() > expires * 1000) clear();
    timer = setTimeout(follow, document.hidden ? HIDDEN_PAUSE_MS : page.pause);
  }

  timer = setTimeout(follow, ticket ? page.pause / 4 : page.pause);
  document.addEventListener("visibilitychange", () => document.hidden || follow());
  addEventListener("online", follow);
  addEventListener("signed-out", clear);
  // The Back button may bring a page back as it was left, whatever has happened since.
  addEventListener("pagehide", ({ persisted }) => persisted && (main.style.visibility = "hidden"));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // at the same place
})();

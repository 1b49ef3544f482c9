// Keeps a plan in its frame. It runs before the frame is parsed, so that it misses no load.
(() => {
  "use strict";
  const READY_WITHIN_MS = 3000;
  const MAX_RETURNS = 2;
  const frame = () => document.getElementById("plan");
  const say = (text) => (document.getElementById("plan-news").textContent = text);
  let loads = 0;
  let returns = 0;
  let readyAt = null;
  let timer;

  // Nothing can stop a script from leaving its own frame, so the plan is loaded again.
  function bringBack() {
    clearTimeout(timer);
    const wasInUse = readyAt && Date.now() - readyAt > 1000 && document.activeElement === frame();
    returns = wasInUse && navigator.userActivation?.isActive ? 0 : returns + 1;
    [loads, readyAt] = [0, null];
    say("The plan tried to open another page, so it was loaded again.");
    if (returns > MAX_RETURNS) {
      frame().sandbox = "";
      say("The plan keeps opening another page, so its scripts are off.");
    }
    frame().contentWindow.location.replace(frame().src);
  }

  document.addEventListener("load", ({ target }) => {
    if (target !== frame() || returns > MAX_RETURNS) return;
    if (++loads > 1) return bringBack();
    timer = setTimeout(() => readyAt || bringBack(), READY_WITHIN_MS);
  }, true);

  addEventListener("message", ({ source, data }) => {
    if (!source || source !== frame()?.contentWindow) return;
    if (data?.ready) readyAt ??= Date.now();
    if (typeof data?.link !== "string") return;
    say(`A plan is one page, so its link to “${data.link.slice(0, 200)}” was not followed.`);
  });
})();

// Fills in a diff that was not ready when the page was sent.
(async () => {
  "use strict";
  const PAUSE_MS = 2000;
  for (let old; (old = document.querySelector("#changes[data-pending]")); ) {
    const reply = await fetch(old.dataset.pending).catch(() => null);
    const page = new DOMParser().parseFromString(reply?.ok ? await reply.text() : "", "text/html");
    const fresh = page.getElementById("changes");
    if (!fresh) return; // its link remains
    old.replaceWith(fresh);
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
})();

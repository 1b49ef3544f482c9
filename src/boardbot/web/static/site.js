"use strict";

// GitHub takes a manifest only from a browser. After Back, the button is there instead.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.getElementById("handover")?.submit();
}

// Drafts outlast an expired sign-in, but not signing out.
document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear());

document.querySelector("button[value=reject]")?.addEventListener("click", (event) => {
  if (!confirm("Reject this ticket for good? This cannot be undone.")) event.preventDefault();
});

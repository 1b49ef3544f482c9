"use strict";

// GitHub takes a manifest only from a browser. After Back, the button is there instead.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.getElementById("handover")?.submit();
}

// Unlike a cookie, this storage is closed to the other ports of this host.
if (location.hash.startsWith("#proof=")) {
  localStorage.setItem("proof", location.hash.slice("#proof=".length));
  history.replaceState(null, "", location.pathname + location.search);
}
addEventListener("formdata", ({ formData }) => {
  if (formData.has("csrf")) formData.set("proof", localStorage.getItem("proof") ?? "");
}, true);

// Drafts outlast an expired sign-in, but not signing out.
document.getElementById("sign-out")?.addEventListener("submit", () => sessionStorage.clear());

document.querySelector("button[value=reject]")?.addEventListener("click", (event) => {
  if (!confirm("Reject this ticket for good? This cannot be undone.")) event.preventDefault();
});

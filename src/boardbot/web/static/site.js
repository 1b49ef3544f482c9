"use strict";

// GitHub takes a manifest only from a browser. After Back, the button is there instead.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  document.getElementById("handover")?.submit();
}

// Unlike a cookie, this storage is closed to the other ports of this host.
{
  const [anchor, proof] = location.hash.split("#proof=");
  if (proof) {
    const earlier = (localStorage.getItem("proof") ?? "").split(" ").slice(0, 19);
    localStorage.setItem("proof", [proof, ...earlier].join(" ").trim());
    history.replaceState(null, "", location.pathname + location.search + anchor);
    document.getElementById(anchor.slice(1))?.scrollIntoView();
  }
  const onward = document.getElementById("onward");
  if (onward) location.replace(onward.href);
  const signIn = document.getElementById("sign-in");
  if (signIn && /^#[\w-]+$/.test(anchor)) signIn.href += encodeURIComponent(anchor);
}
addEventListener("formdata", ({ formData }) => {
  if (formData.has("csrf")) formData.set("proof", localStorage.getItem("proof") ?? "");
}, true);

// Drafts outlast an expired sign-in, but not signing out, in whichever tab.
{
  const tabs = new BroadcastChannel("signed-out");
  tabs.addEventListener("message", () => {
    sessionStorage.clear();
    dispatchEvent(new Event("signed-out"));
  });
  document.getElementById("sign-out")?.addEventListener("submit", () => {
    sessionStorage.clear();
    tabs.postMessage("");
  });
}

document.querySelector("button[value=reject]")?.addEventListener("click", (event) => {
  if (!confirm("Reject this ticket for good? This cannot be undone.")) event.preventDefault();
});

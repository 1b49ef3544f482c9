// Runs first in the plan's frame, and tells the page around it which element was picked.
// Notes are typed outside the frame, where the plan's own scripts cannot read them.
(() => {
  "use strict";
  // No content security policy covers WebRTC.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  const STOPS = "body [id], h1, h2, h3, h4, p, li, tr, pre, figure, img";
  const MAX_STOPS = 1000;
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [sheet];
  let annotating = false;

  function selectorOf(element) {
    if (element.id) return `#${CSS.escape(element.id)}`;
    const parent = element.parentElement;
    if (!parent || element === document.body) return element.localName;
    const kin = [...parent.children].filter((each) => each.localName === element.localName);
    const nth = kin.length > 1 ? `:nth-of-type(${kin.indexOf(element) + 1})` : "";
    return `${selectorOf(parent)} > ${element.localName}${nth}`;
  }

  function pick(event) {
    if (!annotating || !event.isTrusted || !(event.target instanceof Element)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const element = event.target;
    const text = (element.innerText ?? element.textContent) || element.getAttribute("alt") || "";
    parent.postMessage({ selector: selectorOf(element), text: text.slice(0, 500) }, "*");
  }

  addEventListener("click", pick, true);
  addEventListener("keydown", (event) => event.key === "Enter" && pick(event), true);
  addEventListener("load", () => parent.postMessage({ ready: true }, "*"));
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    annotating = data.annotating;
    const noted = data.noted.map((selector) => `${selector} { outline: 2px dashed #d97706 !important }`);
    const pointing = `body *:hover:not(:has(:hover)), body *:focus {
      outline: 2px solid #5b5bd6 !important; outline-offset: 2px; cursor: crosshair !important }`;
    sheet.replaceSync([...noted, annotating ? pointing : ""].join("\n"));
    if (!annotating) return;
    for (const stop of [...document.querySelectorAll(STOPS)].slice(0, MAX_STOPS)) {
      if (stop.tabIndex < 0) stop.tabIndex = 0;
    }
  });
})();

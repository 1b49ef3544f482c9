// Runs first in the plan's frame, and tells the page around it which element was picked.
// Notes are typed outside the frame, where the plan's own scripts cannot read them.
(() => {
  "use strict";
  // No content security policy covers WebRTC.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  const STOPS = "body [id], h1, h2, h3, h4, p, li, tr, pre, figure, img, body :has(> :disabled)";
  const MAX_STOPS = 1000;
  const MAX_SLIP = 8; // pixels. Any further is a drag, perhaps of a scroll bar
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [sheet];
  let annotating = false;

  function selectorOf(element) {
    const id = element.getAttribute("id"); // a form's `id` may be one of its fields
    if (id && document.getElementById(id) === element) return `#${CSS.escape(id)}`;
    const parent = element.parentElement;
    if (!parent || element === document.body) return element.localName;
    const kin = [...parent.children].filter((each) => each.localName === element.localName);
    const nth = kin.length > 1 ? `:nth-of-type(${kin.indexOf(element) + 1})` : "";
    return `${selectorOf(parent)} > ${element.localName}${nth}`;
  }

  function textOf(element) {
    if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.text ?? "";
    const named = ["aria-label", "alt", "placeholder", "title", "value"].map((name) => element.getAttribute(name));
    return [element.innerText ?? element.textContent, element.labels?.[0]?.innerText, ...named].find((text) => text?.trim()) ?? "";
  }

  function pick({ target }) {
    window.focus(); // the page around takes a pick only from a frame that has the focus
    parent.postMessage({ selector: selectorOf(target), text: textOf(target).slice(0, 500) }, "*");
  }

  function intercept(type, then = () => {}, applies = () => true) {
    addEventListener(type, (event) => {
      if (!annotating || !event.isTrusted || !(event.target instanceof Element) || !applies(event)) return;
      if (type !== "pointerdown") event.preventDefault(); // or no `mousedown` would follow, to be prevented
      event.stopImmediatePropagation();
      then(event);
    }, true);
  }

  // A disabled control gets no click, and a list opens before one. Both get pointer events.
  let pressed = null;
  intercept("pointerdown", (event) => (pressed = event));
  intercept("pointerup", (event) => {
    const distance = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY);
    if (pressed && event.button === 0 && distance < MAX_SLIP) pick(pressed);
    pressed = null;
  });
  for (const type of ["mousedown", "mouseup", "dblclick", "auxclick"]) intercept(type);
  intercept("click", (event) => event.detail === 0 && pick(event)); // from a key or a screen reader
  intercept("keydown", pick, ({ key, target }) => key === "Enter" || (key === " " && target.matches("select")));

  // A plan has no other pages, and its sandbox sends no form.
  addEventListener("click", (event) => {
    if (event.defaultPrevented) return;
    const within = (selector) => event.composedPath().find((node) => node.matches?.(selector));
    const link = within(":is(a, area):any-link"); // Chromium counts an image with a map, too
    const button = within("button, input");
    if (link) follow(event, (link.getAttribute("href") ?? link.getAttribute("xlink:href")).trim());
    else if (button?.form && ["submit", "image"].includes(button.type)) submit(event, button);
  });

  function follow(event, href) {
    if (/^javascript:/i.test(href)) return;
    event.preventDefault();
    if (href.startsWith("#")) location.replace(href);
    else if (href) parent.postMessage({ link: href }, "*");
  }

  function submit(event, submitter) {
    const { form } = submitter;
    event.preventDefault();
    if (!form.noValidate && !submitter.formNoValidate && !form.reportValidity()) return;
    const goesOn = form.dispatchEvent(new SubmitEvent("submit", { bubbles: true, cancelable: true, submitter }));
    if (goesOn && form.getAttribute("method") === "dialog") form.closest("dialog")?.close(submitter.value);
  }

  addEventListener("load", () => parent.postMessage({ ready: true }, "*"));
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    annotating = data.annotating;
    const noted = data.noted.map((selector) => `${selector} { outline: 2px dashed #d97706 !important }`);
    const pointing = `body *:hover:not(:has(:hover)), body *:focus {
      outline: 2px solid #5b5bd6 !important; outline-offset: 2px; cursor: crosshair !important }
      a, button, input, select, textarea, [disabled], [aria-disabled] { pointer-events: auto !important }
      iframe, object, embed { pointer-events: none !important }`;
    sheet.replaceSync([...noted, annotating ? pointing : ""].join("\n"));
    if (!annotating) return;
    for (const stop of [...document.querySelectorAll(STOPS)].slice(0, MAX_STOPS)) {
      if (stop.tabIndex < 0) stop.tabIndex = 0;
    }
  });
})();

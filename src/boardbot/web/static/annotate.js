// Notes on single elements of a plan. Whatever its frame says is the agent's word: only text.
(() => {
  "use strict";
  const MAX_NOTES = 100;
  const frame = document.getElementById("plan");
  const list = document.getElementById("annotations");
  if (!frame || !list) return;
  const toggle = document.getElementById("annotating");
  const form = list.closest("form");
  const elementOf = (item) => item.querySelector("[name=element]").value;
  const line = (text, limit) => String(text).replace(/\s+/g, " ").trim().slice(0, limit);

  function tellFrame() {
    const noted = [...list.children].map((item) => elementOf(item).split(" “")[0]);
    frame.contentWindow.postMessage({ annotating: toggle.checked, noted }, "*");
  }

  function add(element) {
    const item = document.getElementById("annotation").content.firstElementChild.cloneNode(true);
    item.querySelector("[name=element]").value = element;
    item.querySelector(".on").textContent = `Note on ${element}`;
    item.querySelector("button").addEventListener("click", () => {
      item.remove();
      form.elements.note.focus();
      form.dispatchEvent(new Event("input"));
      tellFrame();
    });
    list.append(item);
    tellFrame();
    return item;
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data?.ready) return tellFrame();
    const byThePerson = document.activeElement === frame && navigator.userActivation?.isActive !== false;
    if (!toggle.checked || !byThePerson || typeof data?.selector !== "string") return;
    const text = line(data.text ?? "", 80);
    const element = line(data.selector, 300) + (text ? ` “${text}”` : "");
    const known = [...list.children].find((item) => elementOf(item) === element);
    if (known || list.children.length < MAX_NOTES) {
      (known ?? add(element)).querySelector("textarea").focus();
    }
  });

  form.addEventListener("restore", ({ detail: draft }) => {
    const notes = draft.getAll("annotation");
    draft.getAll("element").forEach((element, index) => {
      add(element).querySelector("textarea").value = notes[index];
    });
  });
  toggle.addEventListener("change", tellFrame);
  tellFrame();
})();

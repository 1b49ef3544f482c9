// What is typed stays in this tab until it is taken, through a reload or a new sign-in.
(() => {
  "use strict";
  const { url, login, answer } = document.getElementById("ticket").dataset;
  const prefix = `${login} ${url} `;
  const sentKey = `sent ${prefix}`;
  const isTyped = (name) => /^(note|annotation|question|text-\d+)$/.test(name);
  const draftAt = (key) => new URLSearchParams(sessionStorage.getItem(key));

  // A question that waits in the inbox must not be offered for sending again.
  const sent = sessionStorage.getItem(sentKey);
  if (["taken", "asked", "saved"].includes(answer) || (answer === "queued" && sent === `${prefix}ask`)) sessionStorage.removeItem(sent);
  sessionStorage.removeItem(sentKey);
  history.replaceState(null, "", url + location.hash); // a reload neither posts again nor repeats the notice

  const open = new Set();
  for (const form of document.querySelectorAll("form[data-draft]")) {
    const key = prefix + form.dataset.draft;
    open.add(key);
    if (sessionStorage.getItem(key)) {
      const draft = draftAt(key);
      for (const field of form.querySelectorAll("textarea")) field.value = draft.get(field.name) ?? "";
      for (const box of form.querySelectorAll("[type=radio], [type=checkbox]")) {
        box.checked = draft.getAll(box.name).includes(box.value);
      }
      // Only what was changed, so that a draft undoes nothing that was set meanwhile.
      for (const field of form.querySelectorAll("[name^=field-]")) {
        const value = draft.get(field.name);
        if (value !== draft.get(field.name.replace("field-", "was-"))) field.value = value;
      }
      form.dispatchEvent(new CustomEvent("restore", { detail: draft }));
      form.closest("details")?.setAttribute("open", "");
    }
    form.addEventListener("input", () => {
      const draft = new URLSearchParams(new FormData(form));
      draft.delete("csrf");
      draft.delete("proof");
      sessionStorage.setItem(key, draft);
    });
    form.addEventListener("submit", () => sessionStorage.setItem(sentKey, key));
  }

  // Someone else may have answered first.
  const orphans = Object.keys(sessionStorage).filter((key) => key.startsWith(prefix) && !open.has(key));
  const texts = orphans.flatMap((key) => [...draftAt(key)]).filter(([name, text]) => isTyped(name) && text.trim());
  const unsent = document.getElementById("unsent");
  unsent.hidden = !texts.length || answer === "queued";
  unsent.querySelector("textarea").value = texts.map(([, text]) => text).join("\n\n");
  unsent.querySelector("button").addEventListener("click", () => {
    orphans.forEach((key) => sessionStorage.removeItem(key));
    unsent.hidden = true;
  });
})();

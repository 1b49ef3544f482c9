// Makes an element match a newer copy. Its nodes stay, and with them focus, selection and scrolling.
"use strict";

function patch(old, fresh) {
  const keyOf = (node) =>
    node instanceof Element
      ? [node.tagName, ...["id", "name", "aria-label", "aria-labelledby", "data-draft"].map((name) => node.getAttribute(name)),
          node.matches("button, option, [type=radio], [type=checkbox]") && node.value].join()
      : node.nodeName;

  const isEdited = (field) => {
    if (field.matches("[type=radio], [type=checkbox]")) return field.checked !== field.defaultChecked;
    if (!field.matches("select")) return field.value !== field.defaultValue;
    return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  };
  const isInUse = (form) =>
    [...form.querySelectorAll("input:not([type=hidden]), select, textarea")].some(
      (field) => field === document.activeElement || isEdited(field),
    );

  function update(node, copy) {
    if (node.isEqualNode(copy) || (node instanceof HTMLFormElement && isInUse(node))) return;
    if (node instanceof HTMLIFrameElement) return; // a script may have tightened its sandbox
    if (!(node instanceof Element)) return void (node.nodeValue = copy.nodeValue);
    for (const name of new Set([...node.getAttributeNames(), ...copy.getAttributeNames()])) {
      const value = copy.getAttribute(name);
      if (name === "open" || value === node.getAttribute(name)) continue;
      if (value === null) node.removeAttribute(name);
      else node.setAttribute(name, value);
    }
    const spare = new Map();
    for (const child of node.childNodes) {
      const key = keyOf(child);
      (spare.get(key) ?? spare.set(key, []).get(key)).push(child);
    }
    const pairs = [...copy.childNodes].map((child) => [spare.get(keyOf(child))?.shift(), child]);
    [...spare.values()].flat().forEach((child) => child.remove());
    let next = node.firstChild;
    for (const [kept, child] of pairs) {
      const wanted = kept ?? child;
      // Elements stay where they are, since one that is moved closes its list and loses the focus.
      while (kept instanceof Element && next && !(next instanceof Element)) next = next.nextSibling;
      if (wanted === next) next = next.nextSibling;
      else node.insertBefore(wanted, next);
      if (kept) update(kept, child);
    }
  }

  const focused = document.activeElement;
  update(old, fresh);
  if (document.activeElement === focused) return;
  (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
}

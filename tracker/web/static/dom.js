// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

function fill(element, classes, children) {
  if (classes.length) element.classList.add(...classes);
  const plain = children[0]?.constructor === Object;
  for (const [key, value] of Object.entries(plain ? children.shift() : {})) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style")
      Object.entries(value).forEach((each) => element.style.setProperty(...each));
    else if (value === true) element.setAttribute(key, "");
    else if (value !== false && value != null) element.setAttribute(key, value);
  }
  return put(element, ...children);
}

/** Replaces an element's children. Lists are flattened, and null and false left out. */
export function put(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((each) => each != null && each !== false),
  );
  return element;
}

/** html("a.card.tile", {href}, child, ...) */
export function html(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

export const percent = (share) => `${(100 * share).toFixed(3)}%`;
export const field = (label, control) => html("label.field", label, control);
export const errorLine = (error) => html("p.error", { role: "alert" }, error.message);

/** `options` are [value, text] pairs. */
export function choice(label, options, chosen, onchange) {
  const items = options.map(([value, text]) =>
    html("option", { value, selected: value === chosen }, text),
  );
  const select = html(
    "select",
    { "aria-label": label, onchange: () => onchange(select.value) },
    items,
  );
  return field(label, select);
}

export function dialog(title, ...children) {
  const close = html("button", { onclick: () => box.close() }, "Close");
  const box = html(
    "dialog.card.stack",
    { onclose: () => box.remove() },
    html(".row", html("h2.grow", title), close),
    children,
  );
  document.querySelector("main").append(box);
  box.showModal();
  return box;
}

/** A button that is disabled while its work goes on, and shows why that failed. */
export function action(selector, text, work) {
  const button = html(selector, text);
  button.addEventListener("click", async () => {
    button.disabled = true;
    try {
      await work();
    } catch (error) {
      dialog("That did not work", errorLine(error));
    } finally {
      button.disabled = false;
    }
  });
  return button;
}

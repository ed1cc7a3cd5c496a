// Building elements. Strings become text nodes, never markup.

/**
 * h("button.primary", { type: "submit", onclick }, "Save"). The attributes are optional.
 * Children may be nested in arrays; null, undefined and false are left out.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "value") element.value = value;
    else if (name === "vars") for (const each of Object.entries(value)) element.style.setProperty(...each);
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => (each ?? false) !== false));
  return element;
}

/** A user's words inside ours. Their direction can't disturb the sentence, and they wrap at underscores. */
export function name(text) {
  const parts = text.split(/(?<=_)/).map((part, at) => [at > 0 && h("wbr"), part]);
  return h("bdi", parts);
}

export const names = (texts) => h("span", ...texts.map((each, at) => [at > 0 && ", ", name(each)]));

let lastId = 0;
export const newId = () => `id-${++lastId}`;

/**
 * Gives `element` a method `show(...data)`, which redraws it only if the data changed.
 * Polling then disturbs no selection, and a redraw keeps the keyboard's place.
 */
export function live(element, draw) {
  const controls = () => [...element.querySelectorAll("a, button, summary, [tabindex]")];
  let shown;
  element.show = (...data) => {
    const next = JSON.stringify(data);
    if (next === shown) return element;
    shown = next;
    const focused = controls().indexOf(document.activeElement);
    const open = [...element.querySelectorAll("details")].map((each) => each.open);
    const scrolled = [...element.querySelectorAll(".scroll")].map((each) => [each.scrollLeft, each.scrollTop]);
    fill(element, draw(...data));
    element.querySelectorAll("details").forEach((each, at) => (each.open = open[at] ?? each.open));
    element.querySelectorAll(".scroll").forEach((each, at) => each.scrollTo(...(scrolled[at] ?? [0, 0])));
    controls()[focused]?.focus({ preventScroll: true });
    return element;
  };
  return element;
}

// Addresses of the pages.

export const projectLink = (name, view = "", query = null) =>
  `#/projects/${encodeURIComponent(name)}/${view}${query ? `?${new URLSearchParams(query)}` : ""}`;

export const signInLink = (token) => `${new URL(".", location.href)}#${new URLSearchParams({ token })}`;

export function go(link) {
  location.hash = link;
}

/** Draws the current view again, from fresh data. */
export const redraw = () => dispatchEvent(new Event("hashchange"));

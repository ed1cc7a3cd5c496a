// What surrounds every view: the top bar, the tabs and the messages.

import { api, session } from "../core/api.js";
import { fill, h, name } from "../core/dom.js";
import { sceneChanged } from "../core/gestures.js";
import { projectLink } from "../core/links.js";
import { outbox } from "../core/outbox.js";
import { switchTheme } from "../core/theme.js";
import { button } from "./controls.js";
import { savingBanner, savingStatus } from "./saving.js";
import { toasts } from "./toast.js";

export class Shell {
  #project = h("span.place");
  #tabs = h("nav.tabs", { "aria-label": "Views" });
  #account = h("div.account");
  #main = h("main", { tabindex: -1 });

  constructor(body) {
    const logo = h("img", { src: "static/logo.svg", alt: "", width: 26, height: 26 });
    const home = h("a.brand", { href: "#/", "aria-label": "Annotate: all projects" }, logo, h("span", "Annotate"));
    const skip = button("Skip to the content", () => this.#main.focus(), "skip");
    fill(body, h("header.top", skip, home, this.#project, this.#tabs, this.#account), savingBanner, this.#main, toasts);
    session.addEventListener("change", () => fill(this.#account, savingStatus, accountMenu(session.user)));
  }

  locate(project, views, current) {
    const tab = (view) => {
      const href = project ? projectLink(project, view.id) : `#/${view.id}`;
      return h("a", { href, "aria-current": view === current ? "page" : null }, view.title);
    };
    fill(this.#project, project && name(project));
    fill(this.#tabs, views.length > 1 && views.map(tab));
    this.#tabs.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    document.title = [current?.title, project, "Annotate Server"].filter(Boolean).join(" · ");
  }

  /** The old view stays in sight until the new one is ready, but takes no more input. */
  leave() {
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    this.#main.inert = true;
  }

  show(content) {
    this.#main.inert = false;
    fill(this.#main, content);
    sceneChanged();
    scrollTo(0, 0);
    (this.#main.querySelector("[autofocus]") ?? this.#main).focus({ preventScroll: true });
  }
}

function accountMenu(user) {
  const menu = h(
    "div.menu",
    { popover: "auto", id: "account-menu", onclick: () => menu.hidePopover() },
    h("p", h("strong", name(user.name)), h("span.muted", ` · ${user.role}`)),
    button("Switch light and dark", switchTheme, "quiet"),
    h("a.button.quiet", { href: "docs" }, "API reference"),
    button("Sign out", signOut, "quiet"),
  );
  const initial = [...user.name][0].toUpperCase();
  return [h("button.avatar", { popovertarget: menu.id, "aria-label": `Account of ${user.name}` }, initial), menu];
}

async function signOut() {
  await outbox.send();
  await api.delete("session").catch((error) => error.status === 401 || Promise.reject(error));
  location.replace(".");
}

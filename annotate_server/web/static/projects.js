// The projects that the user can open.

import { badge, emptyState, pageHead, progress } from "./components/surfaces.js";
import { api, session } from "./core/api.js";
import { h, name } from "./core/dom.js";
import { count, number } from "./core/format.js";
import { projectLink } from "./core/links.js";

export default async function projectsView() {
  const isAdmin = session.user.role === "admin";
  const projects = (await api.get("projects")).projects.filter((each) => isAdmin || !each.archived);
  const create = isAdmin && h("a.button.primary", { href: "#/new" }, "New project");
  if (!projects.length) {
    const advice = isAdmin ? "Start from a file of texts or table rows." : "Ask an admin to add you to one.";
    return emptyState("No projects yet", advice, create);
  }
  projects.sort((a, b) => a.archived - b.archived || a.name.localeCompare(b.name));
  return [
    pageHead("Projects", null, create),
    h(
      "ul.tiles",
      projects.map((each) => tile(each, isAdmin)),
    ),
  ];
}

function tile({ name: title, archived, classes, counts, learning }, isAdmin) {
  return h(
    "li.card.stack",
    h(
      "div.row.spread",
      h("h2", h("a", { href: projectLink(title) }, name(title))),
      archived ? badge("Archived") : isAdmin && learning.error && badge("Needs attention", "bad"),
    ),
    progress(counts.labeled, counts.items, "Items labeled"),
    h(
      "p.muted",
      `${number(counts.labeled)} of ${count(counts.items, "item")} labeled · ${count(classes.length, "class", "classes")}`,
    ),
    h(
      "div.row",
      !archived && h("a.button", { href: projectLink(title, "label") }, "Label"),
      session.user.role === "reviewer" && h("a.button", { href: projectLink(title, "review") }, "Review"),
      isAdmin && h("a.button", { href: projectLink(title, "dashboard") }, "Dashboard"),
    ),
  );
}

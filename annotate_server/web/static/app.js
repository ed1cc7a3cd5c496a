// Signs in, and shows the view that the address names.

import { button } from "./components/controls.js";
import { Shell } from "./components/shell.js";
import { signInPage } from "./components/sign-in.js";
import { emptyState } from "./components/surfaces.js";
import { toast } from "./components/toast.js";
import { api, projectPath, resumeSession, session, signIn } from "./core/api.js";
import { h } from "./core/dom.js";
import { projectLink } from "./core/links.js";
import { openTo, PROJECT_VIEWS, SERVER_VIEWS } from "./views.js";

const shell = new Shell(document.body);
let visit = new AbortController();

async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  shell.leave();
  let content;
  try {
    content = (await followSignInLink()) ?? (await currentView(signal));
  } catch (error) {
    if (error.status === undefined) reportError(error);
    content = error.status === 401 ? signInPage(error.message) : failure(error);
  }
  if (!signal.aborted) shell.show(content);
}

/** Returns a page only if the link was refused. */
async function followSignInLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("token")) return null;
  const target = link.has("project") ? projectLink(link.get("project"), "label") : "#/";
  history.replaceState(null, "", target);
  try {
    await signIn(link.get("token"));
  } catch (error) {
    // People open their first link again and again. It may expire while their session lives on.
    await resumeSession();
    if (!session.user || session.lapsed) return signInPage(error.message);
    toast(`${error.message} You are still signed in as ${session.user.name}.`);
  }
  return null;
}

async function currentView(signal) {
  if (!session.user) await resumeSession();
  if (!session.user) return signInPage();
  const [route, query] = location.hash.slice(2).split("?");
  const [first, projectName, id] = route.split("/").map(decodeURIComponent);
  const inProject = first === "projects" && projectName;
  const views = openTo(inProject ? PROJECT_VIEWS : SERVER_VIEWS, session.user);
  const view = views.find((each) => each.id === (inProject ? id || views[0].id : first));
  shell.locate(inProject ? projectName : null, views, view);
  if (!view) return emptyState("There is no such page", "Or it is not open to your role.", home());
  const path = inProject ? projectPath(projectName) : null;
  const [module, project] = await Promise.all([import(view.module), path && api.get(path)]);
  return module.default({ project, path, query: new URLSearchParams(query), signal });
}

const home = () => h("a.button", { href: "#/" }, "All projects");

const failure = (error) =>
  emptyState(
    "This page can't be shown",
    error.message,
    button("Try again", () => location.reload()),
    home(),
  );

addEventListener("hashchange", navigate);
navigate();

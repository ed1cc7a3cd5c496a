// Signing in with a link or a token.

import { signIn } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { redraw } from "../core/links.js";
import { outbox } from "../core/outbox.js";
import { field, form, input, submit } from "./controls.js";
import { ask } from "./dialog.js";
import { notice } from "./surfaces.js";

function tokenField() {
  const box = input({ type: "password", required: true, autofocus: true });
  const hint = "Annotators get a link from an admin. The first admin's link is printed when the server starts.";
  const action = async () => {
    const text = box.value.trim();
    await signIn(new URLSearchParams(text.split("#")[1]).get("token") ?? text);
    redraw();
  };
  return { content: field("Sign-in link or token", box, hint), action };
}

export function signInPage(problem) {
  const { content, action } = tokenField();
  const kept = outbox.all.length;
  return h(
    "div.card.stack.sign-in",
    h("h1", "Sign in"),
    problem && notice(problem, "warn"),
    kept > 0 &&
      notice(`This browser keeps ${count(kept, "label")}, which count only once their annotator has signed in again.`),
    form(action, content, submit("Sign in")),
  );
}

export const signInDialog = () => ask({ title: "Sign in again", confirm: "Sign in", ...tokenField() });

// Inviting people, and ending their access.

import { button, field, form, input, select, submit } from "../components/controls.js";
import { ask, openDialog } from "../components/dialog.js";
import { card, pageHead, status, table } from "../components/surfaces.js";
import { api, session } from "../core/api.js";
import { fill, h, live, name } from "../core/dom.js";
import { moment } from "../core/format.js";
import { signInLink } from "../core/links.js";

const ROLES = [
  ["annotator", "Annotator"],
  ["reviewer", "Reviewer"],
  ["admin", "Admin"],
];
const LOOPBACK = /^(localhost|127\.|\[::1\])/;

export default async function peopleView() {
  const load = async () => list.show((await api.get("users")).users);
  const [newName, role] = [input({ required: true, maxlength: 200 }), select(ROLES, "annotator")];

  async function add() {
    const user = await api.post("users", { name: newName.value.trim(), role: role.value });
    newName.value = "";
    await invite(user);
  }

  async function invite(user) {
    const invitation = await api.post(`users/${user.id}/invitations`);
    await load();
    showLink(user, invitation);
  }

  function revoke(user) {
    ask({
      title: ["Revoke the access of ", name(user.name)],
      content: h(
        "p",
        "Their links, tokens and sessions end at once. Their labels stay, and a new link lets them back in.",
      ),
      confirm: "Revoke",
      danger: true,
      action: () => api.delete(`users/${user.id}/access`).then(load),
    });
  }

  function changeRole(user) {
    const chosen = select(ROLES, user.role);
    ask({
      title: ["Change the role of ", name(user.name)],
      content: field("New role", chosen),
      confirm: "Change",
      action: () => api.patch(`users/${user.id}`, { role: chosen.value }).then(load),
    });
  }

  const actions = (user) => [
    user.name !== session.user.name &&
      button("Change…", () => changeRole(user), "small", { "aria-label": `Change what ${user.name} may do` }),
    button("New link", () => invite(user), "small", { "aria-label": `New link for ${user.name}` }),
    user.active &&
      user.name !== session.user.name &&
      button("Revoke", () => revoke(user), "small", { "aria-label": `Revoke ${user.name}` }),
  ];
  const columns = [
    { title: "Name", cell: (user) => h("strong", name(user.name)) },
    { title: "Role", cell: (user) => new Map(ROLES).get(user.role) ?? user.role },
    { title: "Access", cell: (user) => (user.active ? status("Active", "good") : status("Revoked")) },
    { title: "Added", cell: (user) => moment(user.created_at) },
    { title: "Actions", cell: actions, kind: "actions" },
  ];
  const list = live(h("section.card.records"), (users) => table("People", columns, users));
  await load();
  return [
    pageHead(
      "People",
      "Annotators can label every project that lists no members. Reviewers also settle doubts. Admins can do everything.",
    ),
    card(
      "Invite someone",
      form(add, h("div.inline", field("Name", newName), field("Role", role), submit("Make a link"))),
    ),
    list,
  ];
}

function showLink(user, { token, expires_at }) {
  const link = input({ value: signInLink(token), readonly: true, onfocus: () => link.select() });
  const copied = h("span.muted", { role: "status" });
  async function copy() {
    link.select();
    // The clipboard's API exists only on HTTPS and on localhost.
    if (navigator.clipboard) await navigator.clipboard.writeText(link.value);
    else document.execCommand("copy");
    fill(copied, "Copied.");
  }
  openDialog(
    ["Send this link to ", name(user.name)],
    field(
      "Sign-in link",
      link,
      `Whoever has it can sign in under this name, until ${moment(expires_at)}. It is shown only now.`,
    ),
    LOOPBACK.test(location.hostname) &&
      h(
        "p.hint",
        "This address works only on this machine. For others, start the server with ",
        h("code", "--host"),
        " and open this page at the address that they use.",
      ),
    h("div.row.end", copied, button("Copy the link", copy, "primary")),
  );
}

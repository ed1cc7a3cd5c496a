// Inviting people, and ending their access.

import { button, field, form, input, select, submit } from "../components/controls.js";
import { ask } from "../components/dialog.js";
import { showSecret } from "../components/secret.js";
import { card, pageHead, status, table } from "../components/surfaces.js";
import { api, session } from "../core/api.js";
import { h, live, name } from "../core/dom.js";
import { moment } from "../core/format.js";
import { signInLink } from "../core/links.js";
import { poll } from "../core/polling.js";

const ROLES = { annotator: "Annotator", reviewer: "Reviewer", admin: "Admin" };
const LOOPBACK = /^(localhost|127\.|\[::1\])/;

export default async function peopleView({ signal }) {
  const load = async () => list.show((await api.get("users")).users);
  const [newName, role] = [input({ required: true, maxlength: 200 }), select(ROLES, "annotator")];

  async function add() {
    // If the answer is lost, the person may have been added all the same.
    const user = await api
      .post("users", { name: newName.value.trim(), role: role.value, invite: true })
      .finally(refresh);
    newName.value = "";
    showLink(user, user.token);
  }

  async function invite(user) {
    showLink(user, (await api.post(`users/${user.id}/invitations`).finally(refresh)).token);
  }

  function revoke(user) {
    ask({
      title: ["Revoke the access of ", name(user.name)],
      text: "Their links, tokens and sessions end at once. Their labels stay, and a new link lets them back in.",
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
      button("Change role", () => changeRole(user), "small", { "aria-label": `Change role of ${user.name}` }),
    button("New link", () => invite(user), "small", { "aria-label": `New link for ${user.name}` }),
    user.active &&
      user.name !== session.user.name &&
      button("Revoke", () => revoke(user), "small", { "aria-label": `Revoke ${user.name}` }),
  ];
  const columns = [
    { title: "Name", cell: (user) => h("strong", name(user.name)) },
    { title: "Role", cell: (user) => ROLES[user.role] ?? user.role },
    { title: "Access", cell: (user) => (user.active ? status("Active", "good") : status("No access")) },
    { title: "Added", cell: (user) => moment(user.created_at) },
    { title: "Actions", cell: actions, kind: "actions" },
  ];
  const list = live(h("section.card.records"), (users) => table("People", columns, users));
  await load();
  const refresh = poll(load, 5, signal);
  return [
    pageHead(
      "People",
      "Annotators can label every project that lists no members. Reviewers also settle flags and disagreements. Admins can do everything.",
    ),
    card(
      "Invite someone",
      form(add, h("div.inline", field("Name", newName), field("Role", role), submit("Make a link"))),
    ),
    list,
  ];
}

function showLink(user, token) {
  const forOthers = [
    "For others, start the server with ",
    h("code", "--host"),
    " and open this page at the address that they use.",
  ];
  showSecret({
    title: ["Send this link to ", name(user.name)],
    label: "Sign-in link",
    value: signInLink(token),
    hint: "Whoever has it can sign in under this name, for a week.",
    note: LOOPBACK.test(location.hostname) && h("p.hint", "This address works only on this machine. ", forOthers),
  });
}

// The review queue: one key settles a case.

import { guidance } from "../annotator/sidebar.js";
import { classPicker } from "../components/class-picker.js";
import { button, checkbox, field, option, select } from "../components/controls.js";
import { itemView } from "../components/item.js";
import { badge, card, notice } from "../components/surfaces.js";
import { api } from "../core/api.js";
import { h, live, name } from "../core/dom.js";
import { ago, number, percent } from "../core/format.js";
import { go, projectLink } from "../core/links.js";
import { poll } from "../core/polling.js";
import { Docket } from "./docket.js";

const REASONS = {
  flag: ["Flagged", "Flags"],
  tie: ["Tie", "Ties"],
  disagreement: ["Disagreement", "Disagreements"],
  suspect: ["May be wrong", "Likely wrong"],
  gold: ["Gold", "Gold items"],
};

export default async function reviewView({ project, path, query, signal }) {
  const docket = new Docket(path, query.get("reason"), query.get("item"), update);
  const gold = checkbox(false, { "aria-keyshortcuts": "*" });
  const open = () => !project.archived && docket.current;
  const choose = (label) => open() && docket.decide({ label, gold: gold.checked });
  const picker = classPicker(project, choose);
  const commands = [
    { title: "Undo", key: "ArrowLeft", cap: "←", can: () => docket.done.length, run: () => docket.undo() },
    { title: "Later", key: "ArrowRight", cap: "→", can: () => docket.current, run: () => docket.putOff() },
    { title: "Keep", key: "Enter", cap: "↵", can: () => open()?.label, run: () => choose(docket.current.label) },
    {
      title: "Dismiss flag",
      key: "!",
      cap: "!",
      can: () => open()?.reasons?.includes("flag"),
      run: () => docket.decide({ action: "dismiss" }),
    },
  ];
  const buttons = commands.map(({ title, key, cap, run }) =>
    button([h("kbd", { "aria-hidden": true }, cap), title], run, "quiet", { "aria-keyshortcuts": key }),
  );
  const sheet = live(h("section.card.sheet", { tabindex: 0, "aria-label": "Item", "aria-live": "polite" }), drawSheet);
  const opinions = live(h("div.stack"), drawOpinions);
  const search = live(h("div.stack"), drawSearch);
  const answers = h("div.answers.stack", picker.element, option("Make it a gold item (key *)", gold));
  const choices = [["", "All that is in doubt"], ...Object.keys(REASONS).map((each) => [each, REASONS[each][1]])];
  const onchange = () => go(projectLink(project.name, "review", filter.value && { reason: filter.value }));
  const filter = select(choices, docket.reason ?? "", { onchange });
  const guide = guidance(project);
  let offered;

  function drawSheet(shown, hasPutOff) {
    if (shown) {
      const marks = [...shown.reasons, ...(shown.gold ? ["gold"] : [])].map((each) => badge(REASONS[each][0], "warn"));
      return [h("div.sheet-head", h("span.item-id", "Item ", name(shown.id)), marks), itemView(shown.data)];
    }
    const more = hasPutOff ? "Reload to see what you left for later." : "New cases appear here by themselves.";
    const back = h("a.button", { href: projectLink(project.name, "review") }, "To the queue");
    return h("div.empty", h("h2", docket.only ? "Done" : "Nothing to review"), docket.only ? back : h("p.muted", more));
  }

  function drawSearch({ state, error }, when) {
    const order = () => api.post(`${path}/reviews/checks`).then(() => docket.refresh());
    const said = { never: "The labels have not been checked yet.", running: "Looking…", done: `Last looked ${when}.` }[
      state
    ];
    return [
      state === "failed" ? notice(error, "bad") : h("p.muted", { role: "status" }, said),
      button("Look for wrong labels", order, "small", { disabled: state === "running" || project.archived }),
      h("p.hint", "The model checks labels that it has not seen. It leaves the audit sample alone, to stay honest."),
    ];
  }

  function update() {
    if (signal.aborted) return;
    const { current, counts, check } = docket;
    sheet.show(current, docket.hasPutOff);
    opinions.show(current);
    search.show(check, check.ended_at && ago(check.ended_at));
    for (const each of [...filter.options].slice(1)) {
      const text = `${REASONS[each.value][1]} (${number(counts[each.value] ?? 0)})`;
      if (each.text !== text) each.text = text;
    }
    answers.hidden = !open();
    commands.forEach(({ can }, at) => (buttons[at].disabled = !can()));
    if (current && current !== offered) {
      // Enter must keep the next label, and not press again what was last clicked.
      if (document.activeElement.matches("main :is(button, input):not(:focus-visible)")) sheet.focus();
      gold.checked = current.gold;
      picker.offer(null, current.label);
      sheet.scrollTo(0, 0);
    }
    offered = current;
  }

  function onKey(event) {
    const isTyping = event.target.matches("select") || (event.target.matches("input[type=text]") && event.target.value);
    if (event.defaultPrevented || event.repeat || event.isComposing || isTyping) return;
    if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key.startsWith("Arrow"))) return;
    if (localStorage.getItem("annotate:keys-off") || document.querySelector("dialog[open], :popover-open")) return;
    // Enter belongs to what has the focus, or to a picker that confirms several classes with it.
    const isTaken = event.key === "Enter" && (project.multi_label || event.target.closest("a, button, summary"));
    const command = !isTaken && commands.find(({ key }) => key === event.key);
    if (event.key === "*") gold.checked = !gold.checked;
    else if (command) command.can() && command.run();
    else if (!(open() && picker.press(event))) return;
    event.preventDefault();
  }

  await docket.refresh();
  update();
  poll(() => docket.refresh(), 3, signal);
  document.addEventListener("keydown", onKey, { signal });
  return h(
    "div.desk.reviewing",
    h("div.stage", h("h1.unseen", "Review"), sheet, answers, h("div.commands", buttons)),
    h(
      "aside.sidebar",
      { "aria-label": "About the case" },
      opinions,
      card("Queue", field("Show", filter), !project.multi_label && search),
      guide.length > 0 && card("Guidelines", guide),
    ),
  );
}

function drawOpinions(shown) {
  if (!shown) return null;
  const { votes, flags, suggestion, decided, label } = shown;
  const line = (who, what, comment) => h("li", h("div.row.spread", who, what), comment && h("p.text", comment));
  const vote = (each) =>
    line(
      h("span", name(each.user), each.set_aside && h("span.muted", " (set aside)")),
      each.label === null ? badge("Skipped") : badge(name(each.label), "accent"),
      each.comment,
    );
  const lines = [
    decided && line("Decided", badge(name(label), "good")),
    votes.map(vote),
    flags.map((each) => line(name(each.user), badge("Flagged", "warn"), each.comment)),
    suggestion && line("The model", badge([name(suggestion.label), `, ${percent(suggestion.confidence)}`])),
  ];
  const isEmpty = !(decided || votes.length || flags.length);
  return card("Opinions", isEmpty ? h("p.muted", "Nobody has answered this item yet.") : h("ul.stack", lines));
}

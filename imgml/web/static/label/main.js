// Puts the views together, and hands each key to whatever it is meant for.
import { byId } from "../common.js";
import { isClassKey, markCurrent, onCharacter, whenChosen } from "./classes.js";
import { Findings, Queue } from "./decks.js";
import { Grid } from "./grid.js";
import { undo } from "./outbox.js";
import { Single } from "./single.js";
import { session } from "./status.js";
import { View } from "./view.js";

const POLL_MILLISECONDS = 700;

const views = [
  new Single(byId("view-single"), new Queue()),
  ...(session.text ? [] : [new Grid(byId("view-grid"))]),
  new Single(byId("view-audit"), new Findings()),
];

function switchTo(view) {
  view.reopen();
  markCurrent(null);
  view.open();
}

function commandFor(event) {
  const { key, target } = event;
  const isTyping = target === byId("text");
  if (event.ctrlKey || event.metaKey) return key === "z" && !isTyping && undo;
  // Enter belongs to a button that the keyboard has reached, and arrows to a list of options.
  if (event.altKey || (key === "Enter" && target.matches("button:not(.tile)"))) return null;
  if (key !== "Enter" && target.matches("select")) return null;
  const step = !isTyping && !isClassKey(key) && { "[": views.length - 1, "]": 1 }[key];
  return step ? () => switchTo(views[(views.indexOf(View.active) + step) % views.length]) : View.active.onKey(event);
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.target === byId("search") || byId("naming").open) return;
  const command = commandFor(event);
  if (command) {
    event.preventDefault();
    if (!event.repeat || command.repeats) command(); // A held key must not label images that nobody saw.
  } else if (/^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey) {
    session.text ? byId("text").focus() : onCharacter(event);
  }
});

// After a click, the keys go on as before: Enter must not press that button again.
document.addEventListener("click", ({ detail, target }) => {
  const button = target.closest("button:not(.tile)");
  if (!button || byId("naming").open || !(detail || button.closest("nav"))) return;
  session.text ? byId("text").focus() : button.blur();
});

for (const view of views) view.button.onclick = () => switchTo(view);
byId("view-grid").hidden = session.text;
whenChosen((name) => View.active.choose(name));
setInterval(() => View.active.refresh(), POLL_MILLISECONDS);
views[0].open();

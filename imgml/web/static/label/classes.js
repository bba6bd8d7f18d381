// The list of classes: their keys, their progress, searching, adding and renaming.
import { bar, byId, element, span } from "../common.js";
import { act } from "./outbox.js";
import { count, onStatus, session } from "./status.js";

const search = byId("search");
const rows = new Map();
let keys = new Map();
let matches = [];
let highlighted = 0;
let current = null;
let onChoose = () => {};

export const whenChosen = (listener) => (onChoose = listener);
export const classNames = () => session.status.classes.map(({ name }) => name);

/** Mark the class that the grid is showing. */
export function markCurrent(name) {
  current = name;
  arrange();
}

/** A class's key chooses it. Any other character starts a search. */
export function onCharacter(event) {
  const name = keys.get(event.key) ?? keys.get(event.key.toLowerCase()) ?? keys.get(event.key.toUpperCase());
  if (name !== undefined || event.key === "/") event.preventDefault();
  if (name === undefined) search.focus();
  else if (!event.repeat) onChoose(name);
}

export const isClassKey = (key) => keys.has(key);

function keysFor(names) {
  const own = names.filter((name) => [...name].length === 1);
  // Where a name starts with a digit, typing one has to search.
  const spare = names.some((name) => /^\d./.test(name)) ? [] : [..."1234567890"].filter((key) => !own.includes(key));
  const others = names.filter((name) => !own.includes(name)).slice(0, spare.length);
  return new Map([...own.map((name) => [name, name]), ...others.map((name, index) => [spare[index], name])]);
}

function choose(name) {
  endSearch();
  onChoose(name);
}

function endSearch() {
  search.value = "";
  search.blur();
  arrange();
}

function newRow(name) {
  const parts = [element("kbd"), span("clipped", name), span("number"), bar(0)];
  const rename = element("button", { className: "rename", title: `Rename ${name}`, ariaLabel: `Rename ${name}` });
  rename.onclick = () =>
    askForName(`Rename “${name}”. The name of another class merges the two.`, name, (to) => ({ rename: [name, to] }));
  return element(
    "li",
    {},
    element("button", { className: "class", title: name, onclick: () => choose(name) }, ...parts),
    rename,
  );
}

function offerToAdd(name) {
  const parts = [element("kbd"), span("clipped", `New class “${name}”`)];
  return element("li", {}, element("button", { className: "class", onclick: () => choose(name) }, ...parts));
}

function arrange() {
  const typed = search.value.trim();
  const place = (name) =>
    name === typed
      ? -2
      : name.toLowerCase() === typed.toLowerCase()
        ? -1
        : name.toLowerCase().indexOf(typed.toLowerCase());
  matches = classNames().filter((name) => name.toLowerCase().includes(typed.toLowerCase()));
  if (typed) matches.sort((one, other) => place(one) - place(other));
  if (typed && !rows.has(typed)) matches.push(typed);
  const items = matches.map((name) => rows.get(name) ?? offerToAdd(name));
  items.forEach((item, index) =>
    item.classList.toggle("chosen", typed ? index === highlighted : matches[index] === current),
  );
  const list = byId("classes");
  if (items.length !== list.children.length || items.some((item, index) => item !== list.children[index])) {
    list.replaceChildren(...items);
  }
}

function askForName(title, name, actionFor) {
  byId("naming-title").textContent = title;
  byId("new-name").value = name;
  byId("naming-form").onsubmit = (event) => {
    event.preventDefault();
    const typed = byId("new-name").value.trim();
    if (typed && typed !== name) act(actionFor(typed));
    byId("naming").close();
    document.activeElement.blur();
  };
  byId("naming").showModal();
  byId("new-name").select();
}

search.oninput = () => {
  highlighted = 0;
  search.value ? arrange() : endSearch();
};

search.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (event.key === "Escape") endSearch();
  else if (event.key === "Enter" && search.value.trim()) choose(matches[highlighted]);
  else if (step && matches.length) {
    highlighted = (highlighted + step + matches.length) % matches.length;
    arrange();
    byId("classes").children[highlighted].scrollIntoView({ block: "nearest" });
  } else return;
  event.preventDefault();
};

byId("add").onclick = () => askForName("The name of the new class", "", (name) => ({ add: name }));
byId("cancel").onclick = () => byId("naming").close();
document.querySelector("aside").hidden = session.text;

let shown = "";
onStatus(({ classes }) => {
  if (shown === (shown = JSON.stringify(classes))) return;
  const names = classNames();
  keys = keysFor(names);
  const keyOf = new Map([...keys].map(([key, name]) => [name, key]));
  for (const name of rows.keys()) if (!names.includes(name)) rows.delete(name);
  for (const { name, checked, unchecked } of classes) {
    if (!rows.has(name)) rows.set(name, newRow(name));
    const [key, , tally, progress] = rows.get(name).firstChild.children;
    key.textContent = keyOf.get(name) ?? "";
    tally.replaceChildren(count(checked), span("of", unchecked > 0 && ` / ${count(checked + unchecked)}`));
    tally.title = `${count(checked)} confirmed; ${count(unchecked)} more are thought to be of this class`;
    progress.replaceWith(bar(checked / (checked + unchecked || 1)));
  }
  arrange();
});

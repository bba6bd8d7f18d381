// A screenful of images that are thought to be one class, to confirm at once after clicking out the wrong ones.
import { byId, element, post, request, sharpenIfTiny, span, url } from "../common.js";
import { classNames, markCurrent } from "./classes.js";
import { act, undo, unsavedImages } from "./outbox.js";
import { count, session, takeStatus } from "./status.js";
import { View } from "./view.js";

const [tiles, kind, fate] = ["tiles", "pile-kind", "fate"].map(byId);

/** For each kind of pile: its title, the tag of a clicked tile, and what becomes of kept and of clicked tiles. */
const PILES = {
  thought: (label) => ({ title: label, kept: { kind: "label", label }, ...clickedOut(label) }),
  confirmed: (label) => ({ title: label, ...clickedOut(label) }),
  no_class: () => ({ title: "No class", tag: "Keep", kept: { kind: "discard" } }),
  discarded: () => ({ title: "Discarded", tag: "Restore", clicked: { kind: "restore" } }),
};
const clickedOut = (label) => ({
  tag: fate.value === "not" ? "Unlabel" : "Discard",
  clicked: { kind: fate.value, label },
});

export class Grid extends View {
  /** Replaced as a whole whenever other images are wanted, so that a late reply is known to be late. */
  #page = { kind: "thought", label: null, passed: [], tiles: [] };
  #columns = 1;

  constructor(button) {
    super(button, byId("grid"));
    kind.onchange = () => this.#turnTo({ kind: kind.value, passed: [] });
    fate.onchange = () => this.render();
    byId("confirm").onclick = () => this.#confirm();
    byId("grid-skip").onclick = () => this.#finishPage(null);
    byId("grid-undo").onclick = undo;
  }

  reopen() {
    const { classes, no_class: noClass } = session.status;
    const busiest = classes.reduce((best, other) => (other.unchecked > best.unchecked ? other : best), classes[0]);
    const isDone = busiest?.checked && !busiest.unchecked;
    this.#page = {
      kind: noClass ? "no_class" : isDone ? "confirmed" : "thought",
      label: busiest?.name,
      passed: [],
      tiles: [],
    };
  }

  choose(label) {
    if (!classNames().includes(label)) act({ add: label });
    this.#turnTo({ label, kind: this.#page.kind === "confirmed" ? "confirmed" : "thought", passed: [] });
  }

  onKey({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.#columns, ArrowDown: this.#columns }[key];
    const place = this.#page.tiles.indexOf(document.activeElement);
    if (step) return Object.assign(() => this.#page.tiles[place < 0 ? 0 : place + step]?.focus(), { repeats: true });
    return { Enter: () => this.#confirm(), PageDown: () => this.#finishPage(null) }[key];
  }

  async load() {
    const page = this.#page;
    if (page.tiles.length) return takeStatus(await request("/api/session"));
    const pile = {
      kind: page.kind,
      label: page.label ?? "",
      count: this.#layOut(),
      passed: [...page.passed, ...unsavedImages()],
    };
    const reply = takeStatus(await post("/api/pile", pile));
    Object.assign(page, { tiles: reply.cards.map((card) => this.#tile(card)), count: reply.count });
  }

  render() {
    const page = this.#page;
    const isOfClass = ["thought", "confirmed"].includes(page.kind);
    // Its class may have been renamed, and confirming would then bring the old name back.
    if (page.tiles.length && isOfClass && !classNames().includes(page.label)) return (this.reopen(), this.open());
    const { title, tag } = PILES[page.kind](page.label ?? "No classes yet");
    const clicked = page.tiles.filter(isClicked).length;
    const kept = page.tiles.length - clicked;
    markCurrent(isOfClass ? page.label : null);
    kind.value = page.kind;
    fate.hidden = !isOfClass;
    byId("pile").textContent = page.count ? `${title}: ${count(page.tiles.length)} of ${count(page.count)}` : title;
    byId("confirm-text").textContent =
      { no_class: `Discard ${kept}`, discarded: `Restore ${clicked}` }[page.kind] ?? `Confirm ${kept}`;
    for (const tile of page.tiles) tile.dataset.fate = tag;
    if (!page.tiles.length) tiles.replaceChildren(span("message quiet", page.count === 0 ? emptyMessage(page) : ""));
    else if (tiles.firstChild !== page.tiles[0]) tiles.replaceChildren(...page.tiles);
  }

  /** As many tiles as fit without scrolling: nothing is confirmed unseen. */
  #layOut() {
    const side = Math.max(tiles.clientWidth < 600 ? 105 : 135, tiles.clientWidth / 14);
    this.#columns = Math.max(1, Math.round(tiles.clientWidth / side));
    const rows = Math.min(20, Math.max(1, Math.round(tiles.clientHeight / side / 0.85)));
    tiles.style.setProperty("--columns", this.#columns);
    tiles.style.setProperty("--rows", rows);
    return this.#columns * rows;
  }

  #tile({ image, path }) {
    const picture = element("img", {
      alt: path,
      src: url(`/thumbnail/${image}`),
      onload: () => sharpenIfTiny(picture),
    });
    const tile = element(
      "button",
      { className: "tile", title: path, tabIndex: -1, ariaPressed: "false", image },
      picture,
    );
    tile.onclick = () => {
      tile.ariaPressed = String(!isClicked(tile));
      this.render();
    };
    return tile;
  }

  #confirm() {
    const page = this.#page;
    if (!page.tiles.every((tile) => tile.firstChild.complete)) return;
    const { kept, clicked } = PILES[page.kind](page.label);
    const verdicts = page.tiles
      .map((tile) => ({ image: tile.image, ...(isClicked(tile) ? clicked : tile.firstChild.naturalWidth && kept) }))
      .filter((verdict) => verdict.kind);
    this.#finishPage(verdicts.length ? { verdicts, unless_checked: Boolean(kept) } : null);
  }

  #finishPage(action) {
    const page = this.#page;
    if (!page.tiles.length) return;
    act(action, () => {
      this.#page = page;
      this.open();
    });
    this.#turnTo({ passed: [...page.passed, ...page.tiles.map(({ image }) => image)] });
  }

  #turnTo(changes) {
    this.#page = { ...this.#page, ...changes, tiles: [], count: null };
    this.open();
  }
}

const isClicked = (tile) => tile.ariaPressed === "true";

function emptyMessage({ kind, passed }) {
  if (passed.length) return "No more here. Choose another class.";
  return kind === "thought"
    ? "None yet. Label a few of each class, one at a time, and suggestions appear here."
    : "None.";
}

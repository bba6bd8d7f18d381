// One image at a time: one key labels it, and the next is already loaded.
import { byId, element, percent, request, sharpenIfTiny, span, url } from "../common.js";
import { LOADED_AHEAD, suggestionsOf } from "./decks.js";
import { act, undo } from "./outbox.js";
import { session, setError } from "./status.js";
import { View } from "./view.js";

const SOURCES = { query: "from the search", model: "by a model", person: "now", dataset: "keep" };
const input = byId("text");
const pictures = new Map();
let shown = null;
let typedFor = null;

export class Single extends View {
  constructor(button, deck) {
    super(button, byId("deck"));
    this.deck = deck;
  }

  reopen() {
    this.deck.reopen();
  }

  load() {
    return this.deck.refresh();
  }

  choose(label) {
    const [card] = this.deck.cards;
    if (card) this.#pass({ kind: this.deck.verdict, label }, { ...card, typed: label });
  }

  discard() {
    this.#pass({ kind: "discard" });
  }

  skip() {
    this.#pass(null);
  }

  accept() {
    const [card] = this.deck.cards;
    if (session.text) {
      const text = input.value.trim();
      setError("typing", text && problemWith(text));
      if (text && !problemWith(text)) this.choose(text);
    } else if (card?.no_class) this.discard();
    else if (card && suggestionsOf(card).length) this.choose(suggestionsOf(card)[0].label);
  }

  onKey(event) {
    const keys = session.text
      ? { ArrowUp: undo, ArrowDown: () => this.skip(), Delete: event.shiftKey && (() => this.discard()) }
      : { ArrowLeft: undo, ArrowRight: () => this.skip(), Delete: () => this.discard() };
    return event.key === "Enter" ? () => this.accept() : keys[event.key];
  }

  #pass(verdict, card = this.deck.cards[0]) {
    if (!card) return;
    setError("typing", null);
    this.deck.pass(card, !verdict);
    act(verdict && { verdicts: [{ image: card.image, ...verdict }] }, () => {
      this.deck.putBack(card);
      this.open();
    });
    this.render();
    this.refresh();
  }

  render() {
    const [card] = this.deck.cards;
    const wanted = this.deck.cards.slice(0, LOADED_AHEAD).map(({ image }) => image);
    for (const image of wanted) if (!pictures.has(image)) pictures.set(image, picture(image));
    for (const image of pictures.keys())
      if (pictures.size > 4 * LOADED_AHEAD && !wanted.includes(image)) pictures.delete(image);
    const appearance = JSON.stringify(card ? [card, suggestionsOf(card)] : this.deck.emptyMessage);
    if (appearance === shown) return;
    shown = appearance;
    byId("stage").replaceChildren(card ? pictures.get(card.image) : span("message quiet", this.deck.emptyMessage));
    byId("path").textContent = card?.path ?? "";
    byId("note").textContent = card?.note ?? (card?.no_class ? "This matches no class" : "");
    session.text ? fillIn(card) : this.#suggest(card);
  }

  #suggest(card) {
    const choice = ({ label, confidence, by }) =>
      element(
        "button",
        { onclick: () => this.choose(label) },
        span("clipped", label),
        span("number", by ? (SOURCES[by] ?? by) : percent(confidence)),
      );
    const discard = card?.no_class
      ? [element("button", { onclick: () => this.discard() }, span("clipped", "Discard"))]
      : [];
    const buttons = [...discard, ...(card ? suggestionsOf(card) : []).map(choice)];
    buttons[0]?.classList.add("primary");
    buttons[0]?.append(element("kbd", {}, "Enter"));
    byId("suggestions").replaceChildren(...buttons);
  }
}

function picture(image) {
  const node = element("img", { alt: "The image to label", src: url(`/image/${image}`) });
  const frame = element("div", {}, node);
  node.decode().then(
    () => sharpenIfTiny(node) && frame.append(inset(node)),
    () =>
      request(`/image/${image}`).catch((error) => {
        frame.replaceChildren(span("message bad", `Cannot show this image: ${error.message}`));
      }),
  );
  return frame;
}

/** A few pixels are often easier to read small and smooth than as large squares. */
function inset({ src, naturalWidth, naturalHeight }) {
  const node = span("inset");
  Object.assign(node.style, { backgroundImage: `url("${src}")`, aspectRatio: naturalWidth / naturalHeight });
  return node;
}

/** The suggestion comes selected, so typing replaces it. One that arrives late never replaces typing. */
function fillIn(card) {
  if (card?.image === typedFor && input.value) return;
  typedFor = card?.image;
  input.value = card?.typed ?? card?.suggestions[0]?.label ?? "";
  input.focus();
  input.select();
}

function problemWith(text) {
  const [fewest, most = fewest] = session.length?.split("-").map(Number) ?? [0, Infinity];
  const stranger = session.characters && [...text].find((character) => !session.characters.includes(character));
  if (stranger) return `“${stranger}” is not in the alphabet.`;
  return [...text].length < fewest || [...text].length > most ? `A label has ${session.length} characters.` : null;
}

const hints = session.text ? { undo: "↑", skip: "↓", discard: "Shift Del" } : { undo: "←", skip: "→", discard: "Del" };
for (const [id, key] of Object.entries(hints)) byId(id).querySelector("kbd").textContent = key;
byId("typing").hidden = !session.text;
byId("suggestions").hidden = session.text;
byId("undo").onclick = undo;
byId("skip").onclick = () => View.active.skip();
byId("discard").onclick = () => View.active.discard();
byId("typing").onsubmit = (event) => {
  event.preventDefault();
  View.active.accept();
};

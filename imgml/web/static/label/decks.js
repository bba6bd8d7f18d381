// Where the one-at-a-time view gets its cards. The first of `cards` is on show.
import { post, request } from "../common.js";
import { classNames } from "./classes.js";
import { isAllSaved, randomId, unsavedImages } from "./outbox.js";
import { count, session, takeStatus } from "./status.js";

export const LOADED_AHEAD = 4;

// A reload is the same tab, and gets back the images that were set aside for it.
const tab = (sessionStorage.tab ??= randomId());

/** Leaves out a class that has since been renamed, or accepting it would bring the old name back. */
export const suggestionsOf = (card) =>
  card.suggestions.filter(({ label }) => session.text || classNames().includes(label));

export class Queue {
  cards = [];
  verdict = "label";
  #skipped = [];
  #touched = new Set();
  #isLoaded = false;

  get emptyMessage() {
    const { total, checked, discarded } = session.status;
    return this.#isLoaded && checked + discarded === total ? "Every image is labelled." : "";
  }

  /** Another view may have labelled the cards. */
  reopen() {
    this.cards = [];
  }

  pass(card, isSkipped) {
    this.#touched.add(card.image);
    if (isSkipped) this.#skipped.push(card.image);
    this.cards.shift();
  }

  putBack(card) {
    this.#touched.add(card.image);
    this.cards = [card, ...this.cards.filter(({ image }) => image !== card.image)];
  }

  /** The loaded cards keep their places. Those behind them follow the newest advice. */
  async refresh() {
    const holding = this.cards.slice(0, LOADED_AHEAD).map(({ image }) => image);
    const wasSettled = isAllSaved();
    this.#touched.clear();
    const hand = { tab, holding, saving: unsavedImages(), skipped: this.#skipped.splice(0) };
    const { cards } = takeStatus(await post("/api/next", hand));
    const fresh = new Map(cards.map((card) => [card.image, card]));
    const isDoneElsewhere = (card, place) => place && wasSettled && !this.#touched.size && !fresh.has(card.image);
    const kept = this.cards.slice(0, LOADED_AHEAD).filter((card, place) => !isDoneElsewhere(card, place));
    // A suggestion that is on show never changes: Enter must accept what the person has read.
    const isRead = (card, place) =>
      !place && card.suggestions.length && suggestionsOf(card).length === card.suggestions.length;
    this.cards = kept.map((card, place) => (isRead(card, place) ? card : (fresh.get(card.image) ?? card)));
    const known = new Set([...this.#touched, ...kept.map(({ image }) => image)]);
    this.cards.push(...cards.filter(({ image }) => !known.has(image)));
    this.#isLoaded = true;
  }
}

export class Findings {
  cards = [];
  verdict = "audited";
  #total = null;
  #problem = null;

  get emptyMessage() {
    if (this.#problem) return `The audit cannot run: ${this.#problem}`;
    if (this.#total === null) return "Checking the labels…";
    return this.#total ? `That was the last of ${count(this.#total)}.` : "No label looks wrong.";
  }

  /** Once it has been gone through, coming back to the view runs the audit again. */
  reopen() {
    if (!this.cards.length) this.#total = this.#problem = null;
  }

  pass() {
    this.cards.shift();
  }

  putBack(card) {
    this.#total ??= 1;
    this.cards.unshift(card);
  }

  async refresh() {
    if (this.#total !== null || this.#problem || !isAllSaved()) return;
    try {
      const { cards } = takeStatus(await request("/api/audit"));
      if (!cards) return;
      this.#total = cards.length;
      this.cards = cards.map((card, place) => ({
        ...card,
        note: `${place + 1} of ${count(cards.length)}: ${card.note}`,
      }));
    } catch (error) {
      this.#problem = error.message;
    }
  }
}

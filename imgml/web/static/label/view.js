import { setError } from "./status.js";

/** What the views share. Each has `reopen`, `load`, `render`, `choose` and `onKey`. */
export class View {
  static active = null;
  #isLoading = false;
  #isStale = false;

  constructor(button, section) {
    Object.assign(this, { button, section });
  }

  open() {
    const previous = View.active;
    if (previous && previous !== this) {
      previous.button.ariaCurrent = "false";
      previous.section.hidden = true;
    }
    View.active = this;
    this.button.ariaCurrent = "true";
    this.section.hidden = false;
    this.render();
    this.refresh();
  }

  /** One request at a time. Asking during one brings one more after it. */
  async refresh() {
    this.#isStale = true;
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#isStale && View.active === this) {
      this.#isStale = false;
      try {
        await this.load();
        setError("loading", null);
      } catch (error) {
        setError("loading", error.message);
      }
      if (View.active === this) this.render();
    }
    this.#isLoading = false;
  }
}

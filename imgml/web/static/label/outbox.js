// The page moves on at once, and its actions wait here, in order, until the server has them on disk.
import { byId, post } from "../common.js";
import { count, setError, takeStatus } from "./status.js";

const RETRY_MILLISECONDS = 1500;
const MOST_UNDOS = 500;

export const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

const waiting = [];
const steps = [];
let sending = false;
let failure = null;

export const unsavedImages = () => waiting.flatMap((action) => (action.verdicts ?? []).map(({ image }) => image));
export const isAllSaved = () => !waiting.length;

/** Save `action`, if there is one. Undoing it calls `goBack`. */
export function act(action, goBack = () => {}) {
  setError("refused", null);
  steps.push({ id: action && enqueue(action), goBack });
  if (steps.length > MOST_UNDOS) steps.shift();
}

export function undo() {
  const step = steps.pop();
  if (step?.id) enqueue({ undo: step.id });
  step?.goBack();
}

function enqueue(action) {
  const id = randomId();
  waiting.push({ ...action, id });
  showState();
  if (!sending) sendAll();
  return id;
}

async function sendAll() {
  sending = true;
  while (waiting.length) {
    const batch = waiting.slice(0, 200);
    try {
      const { refused } = takeStatus(await post("/api/save", batch));
      waiting.splice(0, batch.length);
      failure = null;
      forget(refused);
    } catch (error) {
      failure = error.message;
    }
    showState();
    if (failure) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
  sending = false;
}

function forget(refused) {
  for (const step of steps) if (step.id in refused) step.id = null;
  const reasons = Object.values(refused);
  if (reasons.length) setError("refused", `Not saved: ${reasons.join(" ")}`);
}

function showState() {
  const [text, style] = failure ? ["Not saved", "bad"] : waiting.length ? ["Saving…", "quiet"] : ["Saved", "good"];
  Object.assign(byId("saved"), { textContent: text, className: style });
  const changes = waiting.length === 1 ? "1 change is" : `${count(waiting.length)} changes are`;
  setError("saving", failure && `${changes} not saved. Keep this page open, and it will keep trying. ${failure}`);
}

addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());

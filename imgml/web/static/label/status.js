// What the server last said of the whole dataset, shown in the header.
import { bar, byId, request, sentence, showText } from "../common.js";

export const session = await request("/api/session");
export const count = (number) => number.toLocaleString("en");

const listeners = [];
const errors = new Map();

export function onStatus(listener) {
  listeners.push(listener);
  listener(session.status);
}

/** Every reply carries the status. Returns the reply. */
export function takeStatus(reply) {
  session.status = reply.status;
  for (const listener of listeners) listener(reply.status);
  return reply;
}

/** Each source has its own line, which `null` clears. A failed save hides the others. */
export function setError(source, message) {
  message ? errors.set(source, sentence(message)) : errors.delete(source);
  showText(byId("error"), errors.get("saving") ?? [...errors.values()].join(" "));
}

onStatus(({ total, checked, discarded, looked_at: lookedAt, problem }) => {
  const discards = discarded ? `, ${count(discarded)} discarded` : "";
  byId("progress").textContent = `${count(checked)} of ${count(total - discarded)} labelled${discards}`;
  byId("overall").replaceChildren(bar((checked + discarded) / total));
  const working = lookedAt ? `Looked at ${count(lookedAt)} of ${count(total)} images` : "Getting the model ready…";
  showText(byId("assistant"), problem ? `No suggestions: ${problem}` : lookedAt === null ? null : working);
});

byId("name").textContent = session.name;
byId("saved").title = session.file;
document.title = `${session.name} · imgml label`;

const token = new URLSearchParams(location.search).get("token");

export const byId = (id) => document.getElementById(id);
export const url = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, token })}`;
export const percent = (share) => `${Math.floor(share * 100)}%`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The server's JSON reply. An error carries the server's message, and `status` if there was a reply at all. */
export async function request(path, options = {}) {
  let response;
  try {
    response = await fetch(url(path), options);
  } catch {
    throw new Error("imgml cannot be reached. Is it still running?");
  }
  if (response.ok) return response.json();
  const reply = await response.json().catch(() => ({ error: "imgml crashed; see its terminal." }));
  throw Object.assign(new Error(reply.error), { status: response.status });
}

export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

/** The only way that these pages build elements. Strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export function bar(share) {
  const filled = span("");
  filled.style.width = `${share * 100}%`;
  return span("bar", filled);
}

/** A tiny image is enlarged with its pixels kept square. Returns whether it is one. */
export function sharpenIfTiny(image) {
  return image.classList.toggle("sharp", Math.min(image.naturalWidth, image.naturalHeight) <= 64);
}

export function showText(node, text) {
  if (node.textContent !== (text ?? "")) node.textContent = text ?? "";
  node.hidden = !text;
}

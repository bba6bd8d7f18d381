import { bar, byId, element, percent, request, sentence, sharpenIfTiny, showText, span } from "../common.js";

const model = request("/api/model");
let newest = null;

async function send(file) {
  if (!file) return;
  newest = file;
  showText(byId("error"), null);
  document.body.classList.add("busy");
  showAnswer("Looking…");
  try {
    const { megabytes } = await model;
    if (file.size > megabytes * 1e6) throw new Error(`over the limit of ${megabytes} MB; --max-megabytes raises it`);
    const row = await request("/api/show", { method: "POST", body: file });
    if (file === newest) show(row);
  } catch (error) {
    if (file !== newest) return;
    showText(byId("error"), `${file.name}: ${error.message}`);
    byId("figure").hidden = byId("result").hidden = true;
    byId("invitation").hidden = false;
  }
  if (file === newest) document.body.classList.remove("busy");
}

function show(row) {
  const regions = row.regions ?? [];
  byId("invitation").hidden = true;
  byId("figure").hidden = false;
  byId("figure").style.setProperty("--aspect", row.width / row.height);
  byId("picture").src = row.picture;
  byId("boxes").replaceChildren(...regions.map((region, index) => box(region, index, row)));
  const lines = [...(row.top ?? []).slice(1).map(runnerUp), ...regions.filter((region) => region.ratio).map(contrast)];
  const summary = row.ratio ? `The faintest line is ${row.ratio.toFixed(2)}:1` : `${percent(row.confidence)} sure`;
  showAnswer(row.label || "(nothing)", summary, lines);
}

function showAnswer(answer, summary = "", lines = []) {
  byId("result").hidden = false;
  byId("answer").textContent = answer;
  byId("summary").textContent = summary;
  byId("details").replaceChildren(...lines);
}

const verdict = (region) => (region.ratio ? (region.passes ? "passes" : "fails") : "found");
const tag = (index) => span("tag", String(index + 1));

function box(region, index, { width, height }) {
  const [left, top, right, bottom] = region.box;
  const node = span(`box ${verdict(region)}`, region.ratio && tag(index));
  const share = (length, whole) => `${(100 * length) / whole}%`;
  node.style.inset = [
    share(top, height),
    share(width - right, width),
    share(height - bottom, height),
    share(left, width),
  ].join(" ");
  return node;
}

function runnerUp({ label, confidence }) {
  return element(
    "li",
    {},
    element("p", {}, span("clipped", label), span("number", percent(confidence))),
    bar(confidence),
  );
}

function contrast(region, index) {
  const outcome = element("strong", { className: region.passes ? "good" : "bad" }, sentence(verdict(region)));
  const ratio = span("number", `${region.ratio.toFixed(2)}:1, needs ${region.required}`);
  return element(
    "li",
    { className: verdict(region) },
    element("p", {}, tag(index), outcome, ratio),
    element("p", { className: "quiet" }, ...colour(region.foreground), span("", "on"), ...colour(region.background)),
    region.suggestion && element("p", { className: "quiet" }, ...colour(region.suggestion), span("", "would pass")),
  );
}

function colour(hex) {
  const swatch = span("swatch");
  swatch.style.background = hex;
  return [swatch, span("", hex)];
}

for (const input of [byId("camera"), byId("file")]) {
  input.onchange = () => {
    send(input.files[0]);
    input.value = ""; // So that choosing the same file again is a change.
  };
}
byId("picture").onload = ({ target }) => sharpenIfTiny(target);
document.addEventListener("paste", (event) => send(event.clipboardData.files[0]));
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") send(event.dataTransfer.files[0]);
  });
}
model.then(({ name }) => {
  byId("model").textContent = name;
  document.title = `${name} · imgml serve`;
});

// The page's controls: the files, the form, and the worker that answers. report.js comes before this.
/* global PARTS, element, showAnswer */

/** The options that the form shows without being opened further. */
const FIRST_OPTIONS = ["server", "target", "capacity", "nodes", "memory_price", "miss_price"];

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (byId("form"));
const configuration = /** @type {HTMLTextAreaElement} */ (byId("current"));
const chooser = /** @type {HTMLInputElement} */ (byId("chooser"));
const bar = /** @type {HTMLProgressElement} */ (byId("bar"));

/** @type {Map<string, File>} The files by name, which is made unique. */
const chosen = new Map();
let selection = 0;
/** @type {string | null} The file that the configuration came from, until it is edited. */
let currentName = null;
/** @type {Worker | undefined} */
let worker;
/** @type {Answer | undefined} */
let latest;

const decode = (/** @type {string} */ text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
const workerUrl = URL.createObjectURL(new Blob([PARTS.worker], { type: "text/javascript" }));
const compiled = new Response(
  new Blob([decode(PARTS.module)]).stream().pipeThrough(new DecompressionStream("gzip")),
)
  .arrayBuffer()
  .then((bytes) => WebAssembly.compile(bytes));

const capitalised = (/** @type {string} */ text) => text[0].toUpperCase() + text.slice(1);

/** @param {Option} option */
function field({ name, flag, help, isSwitch, choices }) {
  const control = choices.length
    ? element("select", { name }, ...["", ...choices].map((choice) => new Option(choice || "–", choice)))
    : element("input", { name, type: isSwitch ? "checkbox" : "text", spellcheck: false });
  if (isSwitch) control.value = "true";
  const title = capitalised(name.replaceAll("_", " ")).replace(/\b(ttl|gb)\b/i, (word) => word.toUpperCase());
  return element(
    "label",
    { className: name === "log_format" ? "wide" : "" },
    element("span", {}, title, element("code", {}, flag)),
    control,
    element("small", {}, capitalised(help)),
  );
}

/** @param {boolean} isBusy */
function setBusy(isBusy) {
  byId("progress").hidden = !isBusy;
  byId("answer").classList.toggle("stale", isBusy || !latest);
}

/** A worker cannot be interrupted, so it is ended, and with it goes the trace that it held. */
function cancel() {
  worker?.terminate();
  worker = undefined;
  setBusy(false);
}

function clearRefusals() {
  document.querySelectorAll(".refusal").forEach((each) => each.remove());
}

/** @param {Refusal} refusal */
function refuse({ error, stage }) {
  const index = [...chosen.keys()].findIndex((name) => error.includes(`'${name}'`));
  const list = byId("files");
  const place = list.children[index] ?? (stage === "reading" ? list.lastElementChild : byId("refusals"));
  const message = element("p", { className: "refusal warning", role: "alert" }, `${capitalised(error)}.`);
  place.append(message);
  message.scrollIntoView({ block: "nearest" });
  byId("answer").hidden = true;
}

/** @param {MessageEvent<{progress: Progress} | {reply: Answer | Refusal}>} event */
function hear({ data }) {
  if ("progress" in data) {
    byId("stage").textContent = `${capitalised(data.progress.label)}…`;
    if (data.progress.share < 0) bar.removeAttribute("value");
    else bar.value = data.progress.share;
    return;
  }
  if ("error" in data.reply) {
    refuse(data.reply);
  } else {
    latest = data.reply;
    showAnswer(latest, byId("report"), byId("reading-place"));
    byId("answer").hidden = false;
    byId("report").querySelector("h1")?.scrollIntoView({ block: "nearest" });
  }
  setBusy(false);
}

async function ask() {
  const module = await compiled;
  if (!byId("progress").hidden) cancel();
  clearRefusals();
  latest = undefined;
  if (chosen.size === 0) return;
  worker ??= Object.assign(new Worker(workerUrl), {
    onmessage: hear,
    onerror: () => {
      cancel();
      refuse({ error: "the browser stopped the work; try a sample, such as 1%", stage: "reading" });
    },
  });
  const entries = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  const options = Object.fromEntries(entries.filter(([, value]) => value));
  byId("stage").textContent = "Starting…";
  bar.removeAttribute("value");
  setBusy(true);
  /** @type {AdviceRequest} */
  const request = { files: [...chosen.keys()], selection, options, currentName };
  worker.postMessage({ module, files: [...chosen.values()], request });
}

function filesChanged() {
  selection++;
  const bytes = new Intl.NumberFormat("en", { notation: "compact", style: "unit", unit: "byte", unitDisplay: "narrow" });
  const items = [...chosen].map(([name, file]) => {
    const remove = element("button", { type: "button", ariaLabel: `Remove ${name}` }, "Remove");
    remove.onclick = () => {
      chosen.delete(name);
      filesChanged();
      byId("choose").focus();
    };
    const size = element("small", {}, bytes.format(file.size).replace("BB", "GB"));
    return element("li", {}, element("code", {}, name), size, remove);
  });
  byId("files").replaceChildren(...items);
  byId("reading-place").replaceChildren();
  byId("answer").hidden = true;
  form.hidden = chosen.size === 0 && !configuration.value;
  document.body.classList.toggle("has-files", chosen.size > 0);
  ask();
}

/** @param {File} file */
async function takeConfiguration(file) {
  configuration.value = await file.text();
  currentName = file.name;
  /** @type {HTMLDetailsElement} */ (byId("running")).open = true;
}

/** @param {File[]} files */
async function takeFiles(files) {
  for (const file of files) {
    if (/\.(conf|vcl)$/.test(file.name)) {
      await takeConfiguration(file);
      continue;
    }
    let name = file.name;
    for (let copy = 2; chosen.has(name); copy++) name = `${copy}/${file.name}`;
    chosen.set(name, file);
  }
  filesChanged();
}

/**
 * @param {string} name
 * @param {string | undefined} text
 */
function save(name, text) {
  const href = URL.createObjectURL(new Blob([`${text}\n`], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

for (const name of FIRST_OPTIONS)
  byId("first").append(...PARTS.options.filter((option) => option.name === name).map(field));
for (const option of PARTS.options)
  if (option.name !== "current" && !FIRST_OPTIONS.includes(option.name))
    byId(option.isAboutFiles ? "corrections" : "more").append(field(option));

form.addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
configuration.oninput = () => (currentName = null);
byId("choose").onclick = () => chooser.click();
chooser.onchange = async () => {
  await takeFiles([...(chooser.files ?? [])]);
  chooser.value = "";
};
byId("example").onclick = () => {
  chosen.clear();
  form.reset();
  takeFiles([
    new File([decode(PARTS.exampleLog)], "access.log.gz"),
    new File([PARTS.exampleConfiguration], "nginx.conf"),
  ]);
};
byId("cancel").onclick = () => {
  cancel();
  byId("ask").focus();
};
byId("save-html").onclick = () => save("advice.html", latest?.html);
byId("save-json").onclick = () => save("advice.json", latest?.json);

document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  const files = [...(event.dataTransfer?.files ?? [])];
  if (files.length === 0) return;
  event.preventDefault();
  if (event.target === configuration) takeConfiguration(files[0]).then(ask);
  else takeFiles(files);
};

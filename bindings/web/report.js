// Shows an answer: the module's own report, with buttons to copy its lines and a curve to move along.
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {HTMLElement} lines */
function addCopyButton(lines) {
  const button = element("button", { type: "button", className: "copy" }, "Copy");
  button.onclick = async () => {
    getSelection()?.selectAllChildren(lines);
    button.textContent = await navigator.clipboard.writeText(lines.textContent ?? "").then(
      () => "Copied",
      () => "Selected",
    );
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const holder = element("div", { className: "copyable" });
  lines.replaceWith(holder);
  holder.append(lines, button);
}

/**
 * @param {HTMLElement} plot
 * @param {Stop[]} stops
 */
function makeExplorable(plot, stops) {
  const marker = element("div", { className: "marker" });
  const words = element("p", { id: "stop" });
  const settings = element("pre");
  let current = 0;

  const show = (/** @type {number} */ index) => {
    current = Math.max(0, Math.min(index, stops.length - 1));
    const stop = stops[current];
    Object.assign(marker.style, { left: `${stop.x}%`, bottom: `${stop.y}%` });
    words.textContent = plot.ariaValueText = stop.text;
    plot.ariaValueNow = String(current);
    settings.replaceChildren(element("code", {}, stop.settings.join("\n")));
  };

  plot.setAttribute("role", "slider");
  Object.assign(plot, { tabIndex: 0, ariaValueMin: "0", ariaValueMax: String(stops.length - 1) });
  plot.onpointerdown = plot.onpointermove = (event) => {
    const box = plot.getBoundingClientRect();
    const x = (100 * (event.clientX - box.left)) / box.width;
    const distances = stops.map((stop) => Math.abs(stop.x - x));
    show(distances.indexOf(Math.min(...distances)));
  };
  plot.onkeydown = (event) => {
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -99, End: 99 };
    const step = steps[event.key];
    if (!step) return;
    event.preventDefault();
    show(current + step);
  };
  plot.append(marker);
  const hint = element("small", {}, "Move along the curve with the pointer or the arrow keys.");
  const readout = element("div", { className: "readout" }, words);
  readout.append(...(stops[0].settings.length > 0 ? [settings, hint] : [hint]));
  plot.nextElementSibling?.after(readout);
  show(stops.findIndex((stop) => stop.isAnswer));
}

/**
 * The module escapes all of the log's text. What was read goes beside its corrections.
 * @param {Answer} answer
 * @param {HTMLElement} report
 * @param {HTMLElement} reading
 */
// eslint-disable-next-line no-unused-vars -- page.js calls it
function showAnswer(answer, report, reading) {
  const { body } = new DOMParser().parseFromString(answer.html, "text/html");
  body.querySelector("header")?.remove();
  body.querySelector("#reading h2")?.remove();
  reading.replaceChildren(body.querySelector("#reading") ?? "");
  report.replaceChildren(...body.children);
  const plot = report.querySelector("#curve");
  if (plot instanceof HTMLElement && answer.stops.length > 0) makeExplorable(plot, answer.stops);
  report.append(
    element("h2", {}, "The same from the command line"),
    element("pre", { id: "command" }, element("code", {}, answer.command)),
    report.querySelector("footer") ?? "",
  );
  report.querySelectorAll("pre").forEach(addCopyButton);
}

// Answers the page's requests, away from its own thread. engine.js comes before this.
/* global Engine */

/** Reading a browser's file is slow to start, so it is read this many bytes at a time. */
const WINDOW_SIZE = 4 << 20;

/** @type {Map<string, File>} */
let given = new Map();

/** @type {import("./engine").Engine | undefined} */
let engine;

/** @param {string} name @returns {Source} */
function openGiven(name) {
  const file = given.get(name);
  if (!file) throw Object.assign(new Error(), { code: "ENOENT" });
  let start = 0;
  let known = new Uint8Array();
  return {
    size: file.size,
    close: () => (known = new Uint8Array()),
    read(position, to) {
      const end = Math.min(position + to.length, file.size);
      if (end <= position) return 0;
      if (position < start || end > start + known.length) {
        const part = file.slice(position, Math.max(end, position + WINDOW_SIZE));
        known = new Uint8Array(new FileReaderSync().readAsArrayBuffer(part));
        start = position;
      }
      to.set(known.subarray(position - start, end - start));
      return end - position;
    },
  };
}

/** @param {MessageEvent<{module: WebAssembly.Module, files: File[], request: AdviceRequest}>} event */
onmessage = ({ data: { module, files, request } }) => {
  given = new Map(files.map((file, index) => [request.files[index], file]));
  engine ??= new Engine(module, {
    kind: (name) => (given.has(name) ? "regular" : "missing"),
    open: openGiven,
    progress: (progress) => progress.label && postMessage({ progress }),
  });
  postMessage({ reply: engine.ask(request) });
};

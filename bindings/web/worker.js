// Answers the page's requests, away from its own thread. engine.js comes before this.
/* global Engine */

/** @type {Engine | undefined} */
let engine;

/** @param {MessageEvent<{module: WebAssembly.Module, files: File[], request: AdviceRequest}>} event */
onmessage = ({ data: { module, files, request } }) => {
  engine ??= new Engine(module, (progress) => postMessage({ progress }));
  const sources = files.map((file, index) => ({
    name: request.files[index],
    size: file.size,
    read: (/** @type {number} */ position, /** @type {number} */ size) =>
      new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(position, position + size))),
  }));
  postMessage({ reply: engine.ask(sources, request) });
};

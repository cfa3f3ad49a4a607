// Hosts the WebAssembly module, in the page's worker or in Node.js. ext/web/platform.h is the
// other side.
"use strict";

/* exported Engine */
class Engine {
  /** Reading a browser's file is slow to start, so it is read this many bytes at a time. */
  static WINDOW_SIZE = 4 << 20;

  /**
   * @param {WebAssembly.Module} module
   * @param {(progress: Progress) => void} onProgress
   */
  constructor(module, onProgress) {
    /** @type {Source[]} */
    this.sources = [];
    /** @type {{source: Source, position: number}[]} */
    this.handles = [];
    /** @type {{source: Source | null, start: number, bytes: Uint8Array}} */
    this.window = { source: null, start: 0, bytes: new Uint8Array() };
    this.reply = "";

    /** @type {Record<string, Function>} */
    const page = {
      page_open: (/** @type {number} */ name) => this.open(this.text(name)),
      page_size: (/** @type {number} */ file) => this.handles[file].source.size,
      page_seek: (/** @type {number} */ file, /** @type {number} */ position) => {
        this.handles[file].position = position;
      },
      page_read: this.read.bind(this),
      page_seconds: () => performance.now() / 1000,
      page_progress: (/** @type {number} */ label, /** @type {number} */ share) =>
        onProgress({ label: this.text(label), share }),
      page_reply: (/** @type {number} */ text, /** @type {number} */ size) => {
        this.reply = new TextDecoder().decode(this.bytes(text, size));
      },
    };
    // The C library asks for files, a clock and the like, and is told that there are none.
    const notSupported = 52;
    /** @type {Record<string, Record<string, Function>>} */
    const imports = { page };
    for (const { module: from, name } of WebAssembly.Module.imports(module))
      (imports[from] ??= {})[name] ??= () => notSupported;
    /** @type {any} */
    this.exports = new WebAssembly.Instance(module, imports).exports;
    this.exports._initialize();
  }

  /**
   * A pointer arrives as a signed number, and the memory may have grown since the last call.
   * @param {number} pointer
   * @param {number} [size]
   */
  bytes(pointer, size) {
    return new Uint8Array(this.exports.memory.buffer, pointer >>> 0, size);
  }

  /** @param {number} pointer */
  text(pointer) {
    const bytes = this.bytes(pointer);
    return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** @param {string} name */
  open(name) {
    const source = this.sources.find((each) => each.name === name);
    return source ? this.handles.push({ source, position: 0 }) - 1 : -1;
  }

  /**
   * @param {number} file
   * @param {number} position
   * @param {number} to
   * @param {number} size
   */
  read(file, position, to, size) {
    const handle = this.handles[file];
    const { source } = handle;
    const start = position < 0 ? handle.position : position;
    const end = Math.min(start + (size >>> 0), source.size);
    if (end <= start) return 0;
    const known = this.window;
    if (known.source !== source || start < known.start || end > known.start + known.bytes.length) {
      try {
        const bytes = source.read(start, Math.max(end - start, Engine.WINDOW_SIZE));
        this.window = { source, start, bytes };
      } catch {
        return -1; // the file was changed or removed after it was chosen
      }
    }
    const bytes = this.window.bytes.subarray(start - this.window.start, end - this.window.start);
    this.bytes(to, bytes.length).set(bytes);
    if (position < 0) handle.position += bytes.length;
    return bytes.length;
  }

  /** @returns {{version: string, style: string, options: Option[]}} */
  describe() {
    this.exports.describe();
    return JSON.parse(this.reply);
  }

  /**
   * @param {Source[]} sources
   * @param {AdviceRequest} request
   * @returns {Answer | Refusal}
   */
  ask(sources, request) {
    this.sources = sources;
    this.handles = [];
    const text = new TextEncoder().encode(JSON.stringify(request));
    const pointer = this.exports.malloc(text.length);
    if (!pointer) return { error: "out of memory", stage: "question" };
    this.bytes(pointer, text.length).set(text);
    this.exports.ask(pointer, text.length);
    return JSON.parse(this.reply);
  }
}

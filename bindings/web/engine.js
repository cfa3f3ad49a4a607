// Hosts the WebAssembly module, in the page's worker or in Node.js. ext/web/platform.h is the
// other side.
"use strict";

class Engine {
  /** WASI's numbers for the errors that files give. Any other counts as EIO. */
  static ERRNO = new Map(Object.entries({
    EACCES: 2, EEXIST: 20, EIO: 29, EISDIR: 31, ELOOP: 32, ENAMETOOLONG: 37, ENOENT: 44, ENOSPC: 51,
    ENOSYS: 52, ENOTDIR: 54, EPERM: 63, EPIPE: 64, EROFS: 69,
  }));

  /**
   * @param {WebAssembly.Module} module
   * @param {System} system
   */
  constructor(module, system) {
    /** @type {{source: Source, position: number}[]} */
    const files = [];
    const kinds = ["missing", "regular", "folder", "other"];
    this.reply = "";

    /** @type {Record<string, (...numbers: number[]) => number | void>} */
    const js = {
      js_kind: (path) => kinds.indexOf(system.kind(this.text(path))),
      js_open: (path) =>
        Engine.attempt(() => files.push({ source: system.open(this.text(path)), position: 0 }) - 1),
      js_close: (file) => files[file].source.close(),
      js_size: (file) => files[file].source.size,
      js_seek: (file, position) => void (files[file].position = position),
      js_read: (file, position, to, size) => Engine.attempt(() => {
        const { source, position: next } = files[file];
        const count = source.read(position < 0 ? next : position, this.bytes(to, size));
        if (position < 0) files[file].position += count;
        return count;
      }),
      js_seconds: () => performance.now() / 1000,
      js_progress: (label, share) => system.progress({ label: this.text(label), share }),
      js_reply: (text, size) => void (this.reply = new TextDecoder().decode(this.bytes(text, size))),
      js_list: (folder) => this.store(system.list?.(this.text(folder)).map((name) => `${name}/`).join("")),
      js_absolute: (path) => this.store(system.absolute?.(this.text(path))),
      js_draft: (path, text, size) =>
        Engine.attempt(() => system.draft?.(this.text(path), this.bytes(text, size))),
      js_commit: () => Engine.attempt(() => system.commit?.()),
    };
    /** @type {Record<string, typeof js>} */
    const imports = {
      js,
      wasi_snapshot_preview1: {
        fd_write: (stream, pieces, count, written) => -Engine.attempt(() => {
          const memory = new DataView(this.exports.memory.buffer);
          const word = (/** @type {number} */ index) => memory.getUint32((pieces >>> 0) + 4 * index, true);
          let size = 0;
          for (let i = 0; i < count; size += word(2 * i + 1), i++)
            system.print?.(stream, this.bytes(word(2 * i), word(2 * i + 1)));
          memory.setUint32(written >>> 0, size, true);
        }),
      },
    };
    // The C library also asks for a clock, terminals and the like, and is told that there are none.
    for (const { module: from, name } of WebAssembly.Module.imports(module))
      (imports[from] ??= {})[name] ??= () => Engine.ERRNO.get("ENOSYS");
    /** @type {any} */
    this.exports = new WebAssembly.Instance(module, imports).exports;
    this.exports._initialize();
  }

  /**
   * Turns an exception into an errno below zero.
   * @param {() => number | void} action
   */
  static attempt(action) {
    try {
      return action() ?? 0;
    } catch (/** @type {any} */ error) {
      return -Number(Engine.ERRNO.get(error.code) ?? Engine.ERRNO.get("EIO"));
    }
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

  /**
   * Copies into a block from malloc(), and returns that or 0.
   * @param {string | Uint8Array | undefined} value
   * @returns {number}
   */
  store(value) {
    const bytes = typeof value === "string" ? new TextEncoder().encode(`${value}\0`) : value;
    const pointer = bytes ? this.exports.malloc(bytes.length) : 0;
    if (bytes && pointer) this.bytes(pointer, bytes.length).set(bytes);
    return pointer;
  }

  /** @returns {{version: string, style: string, options: Option[]}} */
  describe() {
    this.exports.describe();
    return JSON.parse(this.reply);
  }

  /**
   * @param {AdviceRequest} request
   * @returns {Answer | Refusal}
   */
  ask(request) {
    const text = this.store(JSON.stringify(request));
    if (!text) return { error: "out of memory", stage: "question" };
    this.exports.ask(text);
    return JSON.parse(this.reply);
  }

  /**
   * Runs lrubloom-advise, and returns its exit status.
   * @param {string[]} words the command's name and its arguments
   * @returns {number}
   */
  command(words) {
    const argv = Uint32Array.of(...words.map((word) => this.store(word)), 0);
    const status = this.exports.__main_argc_argv(words.length, this.store(new Uint8Array(argv.buffer)));
    this.exports.fflush(0);
    return status;
  }
}

if (typeof module === "object") module.exports = { Engine };

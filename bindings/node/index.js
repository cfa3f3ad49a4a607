"use strict";
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @type {typeof import("./index").libraryPath} */
function libraryPath() {
  const library = path.join(__dirname, os.machine(), "lib/lrubloom.so");
  if (!fs.existsSync(library)) {
    throw new Error(`lrubloom: no ${library}; install the .tgz that scripts/package makes`);
  }
  return library;
}

/** @type {typeof import("./index").load} */
function load(connection, { locked = false } = {}) {
  connection.loadExtension(libraryPath());
  if (locked) connection.exec("SELECT lrubloom_config('locked', 1)");
}

module.exports = { libraryPath, load };

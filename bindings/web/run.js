// Usage: node run.js MODULE [FILE OPTIONS...]
// Makes the page's calls outside a browser, for the build, the tests and the benchmark. It asks each
// question, whose options are a JSON object, and prints a line of JSON with the reply and its
// time. Without a file it prints what the module describes.
"use strict";
const [modulePath, path, ...questions] = process.argv.slice(2);
const engine = require("./node").load(modulePath);

if (!path) console.log(JSON.stringify(engine.describe()));
for (const options of questions) {
  const start = performance.now();
  const reply = engine.ask({ files: [path], selection: 0, options: JSON.parse(options), currentName: null });
  console.log(JSON.stringify({ ...reply, seconds: (performance.now() - start) / 1000 }));
}

// Prints LRU's hit rate on a log or a trace file.
//
//   node hit_rate.js access.log 1000
const Database = require("better-sqlite3");
const lrubloom = require("lrubloom");

const [path, capacity] = process.argv.slice(2);

const db = new Database(":memory:");
lrubloom.load(db);

const query = db.prepare("SELECT hit_rate FROM lru_replay('file:' || ?, ?)");
console.log(query.get(path, capacity).hit_rate.toFixed(4));

// Loaded into the server ahead of its own code, for what a plugin would come too late to do.

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const { root, scratch, shipped, standIns } = JSON.parse(fs.readFileSync(process.env.JADE_TSSERVER_SETTINGS, "utf8"));
const languages = path.resolve(__dirname, "..", "..");

const isUnder = (file, ...folders) => folders.some((folder) => file.startsWith(folder + path.sep));

function isShipped(file) {
  if (!isUnder(file, root) || isUnder(file, languages, scratch)) return false;
  return isUnder(file, ...shipped) || !path.relative(root, file).split(path.sep).includes("node_modules");
}

// A tsconfig.json can name plugins, and an editor's copy of the compiler can be committed. The server would run either.
const load = Module.prototype.load;
Module.prototype.load = function (file) {
  if (isShipped(file) && !file.endsWith(".json")) throw new Error(`Jade does not run the repository's ${file}`);
  return load.call(this, file);
};

// `linked.py` says why the compiler is shown other texts for some manifests and configs.
const read = fs.readFileSync;
fs.readFileSync = (file, ...options) =>
  options.length || !Object.hasOwn(standIns, file) ? read(file, ...options) : Buffer.from(standIns[file]);

// Loaded into the server ahead of its own code. A tsconfig.json can name plugins, and an editor's copy of the
// compiler can be committed. The server would run either, so it is let load nothing that the repository ships.

const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const { root, scratch, shipped } = JSON.parse(fs.readFileSync(process.env.JADE_TSSERVER_SETTINGS, "utf8"));
const languages = path.resolve(__dirname, "..", "..");

const isUnder = (file, ...folders) => folders.some((folder) => file.startsWith(folder + path.sep));

function isShipped(file) {
  if (!isUnder(file, root) || isUnder(file, languages, scratch)) return false;
  return isUnder(file, ...shipped) || !path.relative(root, file).split(path.sep).includes("node_modules");
}

const load = Module.prototype.load;
Module.prototype.load = function (file) {
  if (isShipped(file) && !file.endsWith(".json")) throw new Error(`Jade does not run the repository's ${file}`);
  return load.call(this, file);
};

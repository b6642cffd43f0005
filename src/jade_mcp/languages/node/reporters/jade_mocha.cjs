// A mocha reporter that leaves out the tests that were not chosen, and records each outcome as a line of JSON.
const fs = require("node:fs");

const { JADE_REPORT: report, JADE_REQUEST: request } = process.env;
const { files, others, names, named } = JSON.parse(fs.readFileSync(request, "utf8"));
const real = (file) => (fs.existsSync(file) ? fs.realpathSync(file) : file);
const chosen = new Set(files.map(real));
const unwanted = new Set(others.map(real));

function record(entry) {
  fs.appendFileSync(report, JSON.stringify(entry) + "\n");
}

// Mocha loads its reporter before the tests, so the other test files need not be loaded at all.
for (const { exports: loaded } of Object.values(require.cache)) {
  const load = typeof loaded === "function" && loaded.name === "Mocha" && loaded.prototype.loadFilesAsync;
  if (!load || load.narrows) continue;
  loaded.prototype.loadFilesAsync = function (...options) {
    const found = this.files.map(real).filter((file) => !unwanted.has(file));
    this.files = [...new Set([...found, ...(named ? chosen : [])])];
    return load.apply(this, options);
  };
  loaded.prototype.loadFilesAsync.narrows = true;
}

function isWanted(test) {
  if (chosen.size && test.file && !chosen.has(real(test.file))) return false;
  return !names.length || names.some((name) => test.fullTitle().includes(name));
}

function keepWanted(suite) {
  suite.tests = suite.tests.filter(isWanted);
  suite.suites.forEach(keepWanted);
}

module.exports = function Reporter(runner) {
  keepWanted(runner.suite);
  record({ outcome: "started" });
  runner.once("end", () => record({ outcome: "finished" }));
  runner.on("pending", (test) => record({ outcome: "skipped", name: test.fullTitle(), file: test.file }));
  runner.on("pass", (test) => {
    console.log(`ok ${test.fullTitle()}`);
    record({ outcome: "passed", name: test.fullTitle(), file: test.file });
  });
  runner.on("fail", (test, error) => {
    const stack = String(error.stack ?? "");
    console.log(`FAIL ${test.fullTitle()}\n${stack || error}`);
    const name = test.type === "hook" ? "" : test.fullTitle();
    record({ outcome: "failed", name, file: test.file, message: String(error), stack });
  });
};

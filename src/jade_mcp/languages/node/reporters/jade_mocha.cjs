// A mocha reporter that records each outcome as a line of JSON.
const fs = require("node:fs");

const { JADE_REPORT: report, JADE_REQUEST: request } = process.env;

function record(entry) {
  fs.appendFileSync(report, JSON.stringify(entry) + "\n");
}

// Mocha adds the files on its command line to those in its configuration, so the others are dropped here.
function keepOnly(files, suite) {
  suite.tests = suite.tests.filter((test) => !test.file || files.has(fs.realpathSync(test.file)));
  suite.suites.forEach((child) => keepOnly(files, child));
}

module.exports = function Reporter(runner) {
  const { files } = JSON.parse(fs.readFileSync(request, "utf8"));
  if (files.length) keepOnly(new Set(files.map((file) => fs.realpathSync(file))), runner.suite);
  record({ outcome: "started" });
  runner.once("end", () => record({ outcome: "finished" }));
  runner.on("pending", () => record({ outcome: "skipped" }));
  runner.on("pass", (test) => {
    console.log(`ok ${test.fullTitle()}`);
    record({ outcome: "passed" });
  });
  runner.on("fail", (test, error) => {
    const stack = String(error.stack ?? "");
    console.log(`FAIL ${test.fullTitle()}\n${stack || error}`);
    const name = test.type === "hook" ? "" : test.fullTitle();
    record({ outcome: "failed", name, file: test.file, message: String(error), stack });
  });
};

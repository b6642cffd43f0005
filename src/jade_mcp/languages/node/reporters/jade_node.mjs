// A node:test reporter that yields each outcome as a line of JSON.
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const line = (entry) => JSON.stringify(entry) + "\n";
const pathOf = (file = "") => (file.startsWith("file:") ? fileURLToPath(file) : resolve(file));

export default async function* reporter(events) {
  const errors = new Map();
  const titles = [];
  yield line({ outcome: "started" });
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      errors.set(pathOf(data.file), ((errors.get(pathOf(data.file)) ?? "") + data.message).slice(-4000));
    }
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const file = pathOf(data.file);
    // A file in which no test ran is reported as one test that bears its name.
    const isFile = resolve(data.name) === file;
    const name = [...titles.slice(0, data.nesting), data.name].join(" > ");
    const error = data.details?.error;
    if (data.skip || data.todo) {
      if (!/name does not match/.test(data.skip)) yield line({ outcome: "skipped", name, file });
    } else if (type === "test:pass") {
      if (!isFile && data.details?.type !== "suite") yield line({ outcome: "passed", name, file });
    } else if (error?.failureType !== "subtestsFailed") {
      const cause = error?.cause ?? error;
      const crash = isFile && errors.get(file);
      const thrown = String(cause?.stack ?? "");
      const stack = crash || (thrown.includes(basename(file)) ? thrown : `${thrown}\n    at ${file}:${data.line ?? 0}:0`);
      const message = (crash && crash.match(/^\w*Error\b.*/m)?.[0]) || crash || String(cause);
      yield line({ outcome: "failed", name: isFile ? "" : name, file, message, stack });
    }
  }
  yield line({ outcome: "finished" });
}
